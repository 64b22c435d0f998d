"""Divides clusters by their looks. A cluster may mix two kinds of thing, which a class table can then tell apart."""

import warnings

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from ocperception.core.boxes import sizes
from ocperception.training.classes.sightings import Sightings

_CELLS = 256
_SIZE_WEIGHT = 0.35
"""Of the logarithms of width and height, beside an encoding of unit length."""
_SAME_LOOK, _APART = 0.35, 1e3
_MIN_SIGHTINGS = 0.001
"""A frame."""
_COMMON_WEIGHT = 0.65
"""At 0, the detector's rare slips would use up the looks, and at 1, rare objects would get none."""


def divide_by_looks(sightings: Sightings, kinds: np.ndarray, first: int, most: int, seed: int) -> np.ndarray:
    """Each appearance's look within its class, from 0 for the commonest. Classes before `first` have but one.

    The classes from there on have up to `most` looks in all.
    """
    looks, chosen = np.zeros(len(kinds), int), np.flatnonzero(kinds >= first)
    boxes = sightings.boxes[np.unique(sightings.appearances, return_index=True)[1][chosen]]
    points = np.hstack([sightings.encodings[chosen], _SIZE_WEIGHT * np.log(sizes(boxes))], dtype=np.float32)
    if (count := min(_CELLS, len(np.unique(points.round(3), axis=0)))) < 2:
        return looks
    counts, owners = sightings.counts[chosen], kinds[chosen]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Empty cells do no harm.
        means = KMeans(count, n_init=1, max_iter=20, random_state=seed).fit(points, sample_weight=np.sqrt(counts))
    cells, members = np.unique(np.column_stack([owners, means.labels_]), axis=0, return_inverse=True)
    seen = np.bincount(members.ravel(), counts)
    cells, seen = (own[seen >= _MIN_SIGHTINGS * sightings.frame_count] for own in (cells, seen))
    if len(cells) < 2:
        return looks
    middles = np.column_stack([means.cluster_centers_[cells[:, 1]], _APART * cells[:, 0]])
    groups = _merge(middles.copy(), seen**_COMMON_WEIGHT, max(most, len(np.unique(cells[:, 0]))))
    groups = groups[cdist(np.column_stack([points, _APART * owners]), middles).argmin(axis=1)]
    for kind in np.unique(cells[:, 0]):
        seen = np.bincount(groups[owners == kind], counts[owners == kind])
        looks[chosen[owners == kind]] = np.argsort(np.argsort(-seen, kind="stable"))[groups[owners == kind]]
    return looks


def _merge(middles: np.ndarray, weights: np.ndarray, most: int) -> np.ndarray:
    """Each cell's group, by Ward's rule: a rare look merges before a common one does. Near ones always merge."""
    groups = np.arange(len(middles))
    while len(live := np.unique(groups)) > 1:
        distances = cdist(middles[live], middles[live]) + np.diag(np.full(len(live), np.inf))
        costs = distances**2 / np.add.outer(1 / weights[live], 1 / weights[live])
        if len(live) <= most:
            if distances.min() >= _SAME_LOOK:
                break
            costs = distances
        pair = live[list(np.unravel_index(costs.argmin(), costs.shape))]
        middles[pair], weights[pair] = np.average(middles[pair], 0, weights[pair]), weights[pair].sum()
        groups[groups == pair[1]] = pair[0]
    return groups
