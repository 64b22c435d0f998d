"""Which classes have no part in play, as far as that shows without labels. In doubt, a class has one."""

import numpy as np

from ocperception.core.boxes import centers
from ocperception.data.dataset import STACK
from ocperception.training.classes.sightings import Sightings

_PLACE = 4
"""Pixels a side."""
_ALWAYS = 0.9
"""Of the stacks."""
_FIXED_SHARE = 0.98
_MOST_COPIES = 4
"""A few things that lie still may be keys that play never reached."""


def outside_play(sightings: Sightings, kinds: np.ndarray, classes: int) -> np.ndarray:
    """For each class, whether it is a crowd that never leaves its places, as the pieces of a fence or a sign are."""
    owners = kinds[sightings.appearances] % (classes + 1)
    places = np.unique(centers(sightings.boxes).astype(int) // _PLACE @ (1, 1 << 12), return_inverse=True)[1]
    count = places.max() + 1
    filled = np.bincount(np.unique(sightings.frames // STACK * count + places) % count)
    is_fixed = filled[places] >= _ALWAYS * sightings.frame_count / STACK
    fixed, seen = (np.bincount(owners, weights, classes + 1)[:-1] for weights in (is_fixed, None))
    return (fixed > _FIXED_SHARE * seen) & (seen > _MOST_COPIES * sightings.frame_count)
