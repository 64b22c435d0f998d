"""The frames and the objects that readings are found in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocperception.core.boxes import centers, sizes
from ocperception.core.schema import FEATURES
from ocperception.data.dataset import STACK, Stacks
from ocperception.training.classes.sightings import Sightings

_PIXELS = 1024 * 210 * 160
"""Of the stacks' last frames, together."""


@dataclass(frozen=True)
class Sample:
    """The two ends of stacks from all over a data set, in its order, and a row for each object in them."""

    stacks: np.ndarray
    """Their indices."""
    actions: np.ndarray
    """The random one that was held in each, or -1."""
    frames: np.ndarray
    """(N, 2, H, W, 3)"""
    in_order: int
    """How many of the first ones follow the order of play."""
    places: np.ndarray
    """Each object's stack in the sample, and its end."""
    slots: np.ndarray
    """As in `Tracks`. Motion is that of two frames, which is one phase of a flicker, and 0 if it is unknown."""
    kinds: np.ndarray
    later: np.ndarray
    """For an object of a first frame, its row in the last; otherwise -1."""

    @classmethod
    def of(cls, stacks: Stacks, sightings: Sightings, kinds: np.ndarray, classes: int) -> "Sample":
        seen = np.unique(sightings.frames // STACK)
        count = min(len(seen), _PIXELS // int(np.prod(stacks.frame_size)))
        chosen = seen[np.linspace(0, len(seen) - 1, count).astype(int)]
        frames = np.empty((count, 2, *stacks.frame_size, 3), np.uint8)
        for place, index in enumerate(chosen.tolist()):
            frames[place] = stacks[index][:: STACK - 1]
        slots = np.zeros((len(sightings.boxes), len(FEATURES)), np.float32)
        slots[:, 0], slots[:, 1:3], slots[:, 5:] = 1, centers(sightings.boxes), sizes(sightings.boxes)
        rows, later = sightings.linked_rows(2)
        slots[rows, 3:5] = slots[later, 3:5] = slots[later, 1:3] - slots[rows, 1:3]
        (owners, times), kinds = np.divmod(sightings.frames, STACK), kinds[sightings.appearances]
        kept = np.isin(owners, chosen) & (times % (STACK - 1) == 0) & (kinds >= 0) & (kinds < classes)
        rows, later = sightings.linked_rows(STACK - 1)
        following = np.full(len(kept), -1)
        following[rows] = np.where(kept[later], np.cumsum(kept)[later] - 1, -1)
        places = np.column_stack([chosen.searchsorted(owners), times > 0])[kept]
        return cls(
            chosen,
            stacks.random_actions()[chosen],
            frames,
            int(chosen.searchsorted(len(stacks) // 3)),
            places,
            slots[kept],
            kinds[kept],
            following[kept],
        )

    @cached_property
    def _frame_of(self) -> np.ndarray:
        return self.places @ (2, 1)

    def in_last_frame(self, stack: int) -> slice:
        """The rows of its objects."""
        return slice(*self._frame_of.searchsorted([2 * stack + 1, 2 * stack + 2]))


def packed(frames: np.ndarray) -> np.ndarray:
    """(N, H, W) colours as 0xRRGGBB."""
    colors = np.zeros((*frames.shape[:-1], 4), np.uint8)
    for channel in range(3):
        colors[..., 2 - channel] = frames[..., channel]
    return colors.view("<i4")[..., 0]
