"""Finds a class's lasting looks: a few mean colours that its objects have, and keep from frame to frame."""

import numpy as np
from scipy.spatial.distance import cdist

from ocperception.core.schema import STATES

_NEAR, _APART = 24.0, 96.0
"""Distances in RGB: within a look, and between two."""
_LEAST_SHARE, _LEAST_OBJECTS = 0.03, 16
_COVERED, _LASTING = 0.8, 0.87
_SEEDS = 200


def find_states(colors: np.ndarray, before: np.ndarray, after: np.ndarray) -> tuple[int, ...] | None:
    """The looks, commonest first. `before` and `after` are the colours of single objects at the ends of a stack."""
    if len(before) < 2 * _LEAST_OBJECTS:
        return None
    seeds = colors[:: len(colors) // _SEEDS + 1]
    distances = cdist(seeds, colors)
    counts, looks = (distances < _NEAR).sum(axis=1), list[int]()
    while len(looks) < STATES and counts.max() >= max(_LEAST_OBJECTS, _LEAST_SHARE * len(colors)):
        looks.append(int(counts.argmax()))
        counts[np.linalg.norm(seeds - seeds[looks[-1]], axis=1) < _APART] = 0
    if len(looks) < 2 or (distances[looks].min(axis=0) < _NEAR).mean() < _COVERED:
        return None
    first, last = (cdist(own, seeds[looks]).argmin(axis=1) for own in (before, after))
    if (
        min(((first == look) & (last == look)).sum() / max((first == look).sum(), 1) for look in range(len(looks)))
        < _LASTING
    ):
        return None
    return tuple((seeds[looks].round().astype(int) @ (1 << 16, 1 << 8, 1)).tolist())
