"""Motion sources: which pixels of a frame belong to moving things."""

from collections import Counter
from typing import Protocol

import numpy as np

from ocperception.motion.regions import flat_areas, pack
from ocperception.perception.kernel import kernel

BACKGROUND_FRAMES = 256
"""Frames that a source is fitted on."""
SCENERY_SHARE = 0.015
"""A one-coloured region with this share of the frame is too large to be a sprite."""


class MotionSource(Protocol):
    def fit(self, frames: np.ndarray) -> None:
        """Learn from a sample of unrelated frames, (N, H, W, 3) uint8."""

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        """(H, W) bool for frame `time` of a stack of consecutive frames, (T, H, W, 3)."""


class ModeImage:
    """The paper's source: what differs from each pixel's most common colour."""

    def fit(self, frames: np.ndarray) -> None:
        colors = np.stack([pack(frame) for frame in frames])
        self.background = _mode(colors, np.ones(colors.shape, bool))

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        return pack(stack[time]) != self.background


class SceneryMode:
    """A mode image that knows scenery from sprites by the size of one-coloured regions.

    Wherever a pixel ever shows scenery, that is its background: a resting paddle or a pill stays out of the mode
    image and leaves no hole when it goes. Scenery that changes or scrolls is not motion.
    """

    def fit(self, frames: np.ndarray) -> None:
        colors = np.stack([pack(frame) for frame in frames])
        scenery = np.stack([_is_scenery(frame) for frame in colors])
        self.background = _mode(colors, scenery)
        # A ball that touches a wall of its own colour joins the wall's region, but its colour gives it away.
        votes: Counter[int] = Counter()
        for frame, is_scenery in zip(colors, scenery, strict=True):
            changed = frame != self.background
            votes.update(np.unique(frame[changed & ~is_scenery]).tolist())
            votes.subtract(2 * np.unique(frame[changed & is_scenery]).tolist())
        self._sprite_colors = np.array([color for color, balance in votes.items() if balance > 0], np.int32)

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        colors = pack(stack[time])
        changed = colors != self.background
        doubtful = changed & _is_scenery(colors)
        changed[doubtful] = np.isin(colors[doubtful], self._sprite_colors)
        return changed


MOTION_SOURCES: dict[str, type[MotionSource]] = {"scenery": SceneryMode, "mode": ModeImage}


def _is_scenery(colors: np.ndarray) -> np.ndarray:
    return flat_areas(colors) >= SCENERY_SHARE * colors.size


@kernel
def _mode(colors: np.ndarray, preferred: np.ndarray) -> np.ndarray:
    """Each pixel's most common colour among the frames where it is `preferred`; among all, if those are under two."""
    mode = np.empty(colors.shape[1:], np.int32)
    for y in range(colors.shape[1]):
        for x in range(colors.shape[2]):
            values = colors[:, y, x][preferred[:, y, x]]
            values = np.sort(values if len(values) >= 2 else colors[:, y, x].copy())
            longest = run = 0
            for index in range(len(values)):
                run = run + 1 if index and values[index] == values[index - 1] else 1
                if run > longest:
                    longest, mode[y, x] = run, values[index]
    return mode
