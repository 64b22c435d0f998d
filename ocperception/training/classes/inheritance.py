"""Gives a new detector's clusters the classes of an old bundle, by what a change of looks leaves alone: geometry."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ocperception.core.boxes import centers, sizes
from ocperception.training.classes.survey import Survey

_SAMPLE = 400
_PLACE_PIXELS = 6.0
_SIZE_RATIO = 1.5
"""Differences of place and of size that count the same."""
_NEIGHBOURS = 5
_MAX_DISTANCE = 3.0
"""In those units. A further cluster is nothing that the old bundle knew."""
_MAIN_SHARE = 0.25


def inherit_classes(survey: Survey, clusters: np.ndarray, old_boxes: Sequence[np.ndarray], seed: int) -> np.ndarray:
    """The old class of each look, or -1. `old_boxes` holds each class's boxes in the original game."""
    rng = np.random.default_rng(seed)
    count = clusters.max() + 1
    new_boxes = [survey.boxes[clusters[survey.looks] == cluster] for cluster in range(count)]
    old, new = ([_geometry(rng.permutation(own)[:_SAMPLE]) for own in side] for side in (old_boxes, new_boxes))
    fits = np.array([[_distance(own, other) for other in old] for own in new])
    choices = np.where(fits.min(axis=1) <= _MAX_DISTANCE, fits.argmin(axis=1), -1)
    # Two classes may roam alike, so the large clusters are shared out one to one, by how well each covers the other.
    covers = np.array([[_distance(other, own) for other in old] for own in new])
    seen, expected = (np.array([len(own) for own in side]) for side in (new_boxes, old_boxes))
    main = seen[:, None] / seen.sum() >= _MAIN_SHARE * expected / expected.sum()
    allowed = main & (fits <= _MAX_DISTANCE) & (covers <= _MAX_DISTANCE)
    rows, columns = linear_sum_assignment(np.where(allowed, fits + covers, 2 * _MAX_DISTANCE))
    kept = allowed[rows, columns]
    choices[rows[kept]] = columns[kept]
    kinds = np.append(choices, -1)[clusters]
    # Looks too rare for a cluster are often the ones that matter, such as a ball half in a wall.
    sightings = survey.one_sighting_each(seed)
    for look in np.flatnonzero(clusters < 0):
        own = _geometry(survey.boxes[sightings[look], None])
        distances = [_distance(own, other) for other in old]
        kinds[look] = np.argmin(distances) if min(distances) <= _MAX_DISTANCE else -1
    return kinds


def _geometry(boxes: np.ndarray) -> np.ndarray:
    return np.hstack([centers(boxes) / _PLACE_PIXELS, np.log(sizes(boxes).clip(1)) / np.log(_SIZE_RATIO)])


def _distance(points: np.ndarray, others: np.ndarray) -> float:
    """How far the points typically are from their nearest others."""
    if not len(points) or not len(others):
        return np.inf
    return float(np.sort(cdist(points, others), axis=1)[:, :_NEIGHBOURS].mean())
