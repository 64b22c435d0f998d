"""Divides clusters by their looks. A cluster may mix two kinds of thing, which a class table can then tell apart."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans

from ocperception.core.boxes import sizes
from ocperception.training.classes.sightings import Sightings

_CELLS = 160
_SIZE_WEIGHT = 0.35
"""Of the logarithms of width and height, beside an encoding of unit length."""
_SAME_LOOK, _APART = 0.4, 1e3
_MIN_SIGHTINGS = 0.002
"""A frame."""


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
    cells = cells[np.bincount(members.ravel(), counts) >= _MIN_SIGHTINGS * sightings.frame_count]
    if len(cells) < 2:
        return looks
    middles = np.column_stack([means.cluster_centers_[cells[:, 1]], _APART * cells[:, 0]])
    tree = linkage(pdist(middles), "average")
    most = max(most, len(np.unique(cells[:, 0])))
    groups = min(fcluster(tree, _SAME_LOOK, "distance"), fcluster(tree, most, "maxclust"), key=max)
    groups = groups[cdist(np.column_stack([points, _APART * owners]), middles).argmin(axis=1)]
    for kind in np.unique(cells[:, 0]):
        seen = np.bincount(groups[owners == kind], counts[owners == kind])
        looks[chosen[owners == kind]] = np.argsort(np.argsort(-seen, kind="stable"))[groups[owners == kind]]
    return looks
