"""Which classes have no part in play, as far as that shows without labels. In doubt, a class has one."""

import numpy as np

from ocperception.core.boxes import centers
from ocperception.data.dataset import STACK
from ocperception.training.classes.sightings import Sightings

_PLACE = 4
"""Pixels a side."""
_ALWAYS = 0.9
"""Of the stacks. Where something stands so often, and never leaves, it is scenery or a display."""
_FIXED_SHARE = 0.8


def outside_play(sightings: Sightings, kinds: np.ndarray, classes: int) -> np.ndarray:
    """For each class, whether it keeps to places that are hardly ever empty, as posts, logos and digits do."""
    places = centers(sightings.boxes).astype(int) // _PLACE @ (1, 1 << 12)
    _, places = np.unique(places, return_inverse=True)
    filled = np.bincount(np.unique(sightings.frames // STACK * (places.max() + 1) + places) % (places.max() + 1))
    is_fixed = filled[places] >= _ALWAYS * sightings.frame_count / STACK
    owners = kinds[sightings.appearances] % (classes + 1)
    fixed, seen = (np.bincount(owners, weights, classes + 1)[:-1] for weights in (is_fixed, None))
    return fixed > _FIXED_SHARE * seen
