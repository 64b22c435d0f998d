"""Divides clusters by their looks. A cluster may mix two kinds of thing, which a class table can then tell apart."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.cluster import KMeans

from ocperception.core.boxes import centers, sizes
from ocperception.training.classes.sightings import Sightings

_CELLS = 256
_SIZE_WEIGHT = 0.35
"""Of the logarithms of width and height, beside an encoding of unit length."""
_SAME_LOOK, _APART = 0.4, 1e3
_MIN_SIGHTINGS = 0.001
"""A frame."""
_BAND, _SAME_BAND = 6, 0.5
"""Looks that keep to the same few rows, as a score's digits do, count as this much nearer to each other."""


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
    means = KMeans(count, n_init=1, max_iter=20, random_state=seed).fit(points, sample_weight=np.sqrt(counts))
    cells, members = np.unique(np.column_stack([owners, means.labels_]), axis=0, return_inverse=True)
    is_common = np.bincount(members.ravel(), counts) >= _MIN_SIGHTINGS * sightings.frame_count
    if len(cells := cells[is_common]) < 2:
        return looks
    middles = np.column_stack([means.cluster_centers_[cells[:, 1]], _APART * cells[:, 0]])
    rows, spreads = (own[is_common] for own in _rows(sightings, chosen, members.ravel()))
    same_band = np.abs(rows[:, None] - rows) + spreads[:, None] + spreads <= 2 * _BAND
    tree = linkage(pdist(middles) * np.where(squareform(same_band, checks=False), _SAME_BAND, 1), "average")
    most = max(most, len(np.unique(cells[:, 0])))
    groups = min(fcluster(tree, _SAME_LOOK, "distance"), fcluster(tree, most, "maxclust"), key=max)
    groups = groups[cdist(np.column_stack([points, _APART * owners]), middles).argmin(axis=1)]
    for kind in np.unique(cells[:, 0]):
        seen = np.bincount(groups[owners == kind], counts[owners == kind])
        looks[chosen[owners == kind]] = np.argsort(np.argsort(-seen, kind="stable"))[groups[owners == kind]]
    return looks


def _rows(sightings: Sightings, appearances: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the deviation of the rows in which each cell's `appearances` are seen."""
    rows = centers(sightings.boxes)[:, 1].astype(float)
    seen, first, second = (
        np.bincount(cells, np.bincount(sightings.appearances, rows**power)[appearances]) for power in range(3)
    )
    return first / seen, np.sqrt((second / seen - (first / seen) ** 2).clip(0))
