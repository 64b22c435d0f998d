"""Classes without labels: clusters of encodings, joined where tracks show them to be poses of one object."""

from collections import Counter

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.preprocessing import normalize

from ocperception.core.boxes import centers, sizes
from ocperception.training.classes.ridge import Example
from ocperception.training.classes.sightings import Sightings

MAX_CLASSES = 26
_CLUSTERS = 64
_SAME_CLASS_COSINE = 0.8
_MIN_CHANGES = 3
_MIN_CHANGE_SHARE = 0.05
"""Objects that cross paths trade up to half as many of their links, and users can merge classes but not split them."""
_MIN_SIGHTINGS = 0.002
"""A frame. Rarer clusters are mostly the detector's own slips."""
_MIN_DOUBTFUL_SIGHTINGS = 0.02
"""For a cluster that has one place only or soon turns into others, such as an object's half-hidden remains."""
_MIN_LASTING_SHARE = 0.8
_CANDIDATES = 1000
_EXAMPLES = 4
"""A class. Its second fit adds more."""


def cluster_appearances(sightings: Sightings, seed: int, at_least_one: bool = True) -> np.ndarray:
    """The class of each appearance, numbered from the most often seen; -1 for the rarest."""
    kinds = _by_encoding(sightings, seed)
    changes = _changes_of_appearance(sightings)
    while (joined := _join_poses(sightings, kinds, changes)).max() < kinds.max():
        kinds = joined[kinds]
    seen = np.bincount(kinds, sightings.counts)
    for kind in np.flatnonzero(seen < _MIN_DOUBTFUL_SIGHTINGS * sightings.frame_count):
        later = kinds[changes[1, kinds[changes[0]] == kind]]
        lasts = (later == kind).sum() >= _MIN_LASTING_SHARE * len(later)
        seen[kind] *= lasts and len(np.unique(sightings.boxes[kinds[sightings.appearances] == kind], axis=0)) > 1
    order = np.argsort(-seen, kind="stable")[:MAX_CLASSES]
    order = order[(seen[order] >= _MIN_SIGHTINGS * sightings.frame_count) | (order == order[0]) & at_least_one]
    numbers = np.full(len(seen), -1)
    numbers[order] = np.arange(len(order))
    return numbers[kinds]


def _by_encoding(sightings: Sightings, seed: int) -> np.ndarray:
    """K-means makes too many clusters on purpose, since the number of classes is unknown; close ones then merge."""
    count = min(_CLUSTERS, len(np.unique(sightings.encodings.round(4), axis=0)))
    if count == 1:
        return np.zeros(len(sightings.encodings), int)
    means = KMeans(count, n_init=1, random_state=seed).fit(sightings.encodings, sample_weight=np.sqrt(sightings.counts))
    merging = AgglomerativeClustering(
        None, metric="cosine", linkage="average", distance_threshold=1 - _SAME_CLASS_COSINE
    )
    return np.unique(merging.fit_predict(normalize(means.cluster_centers_))[means.labels_], return_inverse=True)[1]


def _changes_of_appearance(sightings: Sightings) -> np.ndarray:
    """(2, links) the appearances of one object in two frames of a stack."""
    pairs = []
    for gap in (2, 3):
        rows, later = sightings.linked_rows(gap)
        reach = np.minimum(sizes(sightings.boxes[rows]), sizes(sightings.boxes[later])) / 2 + 2
        close = (np.abs(centers(sightings.boxes[rows]) - centers(sightings.boxes[later])) <= reach).all(axis=1)
        pairs.append([sightings.appearances[rows[close]], sightings.appearances[later[close]]])
    return np.hstack(pairs)


def _join_poses(sightings: Sightings, kinds: np.ndarray, appearances: np.ndarray) -> np.ndarray:
    """A cluster joins the one that its objects most often turn into and come back from.

    Asking for both directions keeps an explosion from joining all that can explode. Only the rarer of the two may
    ask, or a rare cluster, such as a ball on a paddle, would tie two common ones together.
    """
    changes = np.zeros((kinds.max() + 1,) * 2)
    np.add.at(changes, tuple(kinds[appearances]), 1)
    mutual = np.minimum(changes, changes.T)
    np.fill_diagonal(mutual, 0)
    shown = np.zeros((sightings.frames.max() + 1, len(changes)), bool)
    shown[sightings.frames, kinds[sightings.appearances]] = True
    frames = shown.sum(axis=0)
    often = mutual >= _MIN_CHANGE_SHARE * changes.sum(axis=1, keepdims=True)
    best = np.arange(len(mutual)) == mutual.argmax(axis=1)[:, None]
    larger = frames >= frames[:, None]
    joins = (mutual >= _MIN_CHANGES) & often & best & larger
    return connected_components(joins, directed=False)[1]


def cluster_examples(sightings: Sightings, kinds: np.ndarray, classes: int, seed: int) -> list[Example]:
    """Varied appearances of each class. Those of kind -1 are rejects."""
    commonest = [int(np.argmax(sightings.counts * (kinds == kind))) for kind in np.unique(kinds)]
    examples, taken = [], Counter[int]()
    for appearance in dict.fromkeys(commonest + sightings.by_novelty(_CANDIDATES, seed)):
        taken[kinds[appearance]] += 1
        if taken[kinds[appearance]] <= _EXAMPLES:
            examples.append(Example(appearance, classes if kinds[appearance] < 0 else int(kinds[appearance])))
    return examples
