"""Gives a new detector's clusters the classes of an old bundle, by what a change of graphics leaves alone: geometry."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from ocperception.core.boxes import centers, sizes
from ocperception.perception.bundle.bundle import Bundle
from ocperception.training.classes.clusters import cluster_appearances, cluster_examples
from ocperception.training.classes.naming import FoundClasses
from ocperception.training.classes.ridge import count_examples, fit_ridge
from ocperception.training.classes.sightings import Sightings

_SAMPLE = 400
_PLACE_PIXELS = 6.0
_SIZE_RATIO = 1.5
"""Differences of place and of size that count the same."""
_NEIGHBOURS = 5
_MAX_DISTANCE = 3.0
"""In those units. A further cluster is nothing that the old bundle knew."""
_PLAIN_LEAD = 1.0
_MAIN_SHARE = 0.25


def classes_from_bundle(
    sightings: Sightings, old: Bundle, old_boxes: Sequence[np.ndarray], variant: dict[str, int], seed: int
) -> FoundClasses:
    """The schema is that of `old`. `old_boxes` holds each of its classes' boxes in the original game."""
    sightings, names = sightings.within(old.spec.playfield), old.ridge.names
    kinds = _inherit(sightings, cluster_appearances(sightings, seed), old_boxes, seed)
    if kinds.max() < 0:
        raise ValueError(f"Nothing in the changed game has the size and place of a class of {old.game}. Train it anew.")
    examples = cluster_examples(sightings, kinds, len(names), seed)
    usual_offsets = np.vstack([old.ridge.offsets[: len(names)], np.zeros(4)])
    offsets = usual_offsets[[*range(len(names)), *(example.kind for example in examples)]]
    return FoundClasses(
        spec=old.spec,
        ridge=replace(fit_ridge(sightings, examples, names), offsets=offsets),
        kinds=kinds % (len(names) + 1),
        has_ram_names=old.has_ram_names,
        provenance={"classes": "adapted", "examples": count_examples(examples, names), "adapts": old.provenance},
        variant=variant,
    )


def _inherit(sightings: Sightings, clusters: np.ndarray, old_boxes: Sequence[np.ndarray], seed: int) -> np.ndarray:
    """The old class of each appearance, or -1."""
    rng = np.random.default_rng(seed)
    count = clusters.max() + 1
    new_boxes = [sightings.boxes[clusters[sightings.appearances] == cluster] for cluster in range(count)]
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
    # An appearance that plainly fits another class leaves its cluster. So does one too rare to have any, and those are
    # often the ones that matter, such as a ball half in a wall.
    points = _geometry(sightings.boxes)
    misfits = np.array(
        [np.bincount(sightings.appearances, _distances(points, other)) / sightings.counts for other in old]
    ).T
    own = np.where(kinds >= 0, misfits[np.arange(len(kinds)), kinds], np.inf)
    # A cluster that mixes two classes fits neither as a whole, though each of its appearances fits one.
    least = misfits.min(axis=1)
    excess = np.bincount(clusters + 1, sightings.counts * (least - _MAX_DISTANCE))
    is_known = (kinds >= 0) | (clusters < 0) | (excess[clusters + 1] <= 0)
    leaves = (least <= np.minimum(own - _PLAIN_LEAD, _MAX_DISTANCE)) & is_known
    return np.where(leaves, misfits.argmin(axis=1), kinds)


def _geometry(boxes: np.ndarray) -> np.ndarray:
    return np.hstack([centers(boxes) / _PLACE_PIXELS, np.log(sizes(boxes).clip(1)) / np.log(_SIZE_RATIO)])


def _distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How far each point is from its nearest others."""
    if not len(others):
        return np.full(len(points), np.inf)
    return KDTree(others).query(points, range(1, min(_NEIGHBOURS, len(others)) + 1))[0].mean(axis=1)


def _distance(points: np.ndarray, others: np.ndarray) -> float:
    return float(_distances(points, others).mean()) if len(points) else np.inf
