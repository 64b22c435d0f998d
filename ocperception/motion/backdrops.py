"""A motion source for envs in which each episode has one of many steady backgrounds."""

import numpy as np

_STRIDE = 4
_SAME_SHARE = 0.6
"""Of the compared pixels, which are equal in two frames with one background."""
_MEDIAN_FRAMES = 25
_MIN_CHANGE = 24


class Backdrops:
    """What differs from the median of the frames that have the same background, pixel for pixel."""

    sample_size = 3000

    def fit(self, frames: np.ndarray) -> None:
        marks, waiting = _marks(frames), np.arange(len(frames))
        medians = []
        while len(waiting):
            same = (marks[waiting] == marks[waiting[0]]).mean(axis=1) >= _SAME_SHARE
            members, waiting = waiting[same], waiting[~same]
            spread = members[:: -(-len(members) // _MEDIAN_FRAMES)]
            medians.append(np.sort(frames[spread], axis=0)[len(spread) // 2])
        self._backgrounds = np.stack(medians)
        self._marks = _marks(self._backgrounds)

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        nearest = (self._marks == _marks(stack[time, None])).sum(axis=1).argmax()
        red, green, blue = np.abs(stack[time] - self._backgrounds[nearest].astype(np.int16)).transpose(2, 0, 1)
        return np.maximum(np.maximum(red, green), blue) > _MIN_CHANGE


def _marks(frames: np.ndarray) -> np.ndarray:
    return (frames[:, 1::_STRIDE, 1::_STRIDE] @ np.array([1 << 16, 1 << 8, 1], np.int32)).reshape(len(frames), -1)
