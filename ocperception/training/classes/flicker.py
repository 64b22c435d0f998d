"""Over how many frames a game's sprites take turns, from the sightings alone."""

import numpy as np

from ocperception.data.dataset import STACK
from ocperception.training.classes.sightings import Sightings

_MIN_SKIPS = 20
_SKIPPING, _VANISHING = 0.06, 0.5
"""Of a class's objects: those that miss a frame and come back, and those that are gone for the rest of the stack."""


def flicker_frames(sightings: Sightings, kinds: np.ndarray) -> int:
    """1, 2 or 4: the frames within which nearly every object of each class is drawn. Kinds under 0 do not count."""
    owners = kinds[sightings.appearances]
    links = (sightings.links(gap) for gap in range(1, STACK))
    second, third, fourth = (later[sightings.frames[rows] % STACK == 0] >= 0 for rows, later in links)
    owners = owners[sightings.frames % STACK == 0] + 1

    def is_common(chosen: np.ndarray, share: float) -> bool:
        counts, totals = np.bincount(owners, chosen, 1)[1:], np.bincount(owners, minlength=1)[1:]
        return bool((counts >= np.maximum(_MIN_SKIPS, share * totals)).any())

    if is_common(~second & ~third & fourth, _SKIPPING / 2) or is_common(~second & ~third, _VANISHING):
        return 4
    return 2 if is_common(~second & (third | fourth), _SKIPPING) else 1
