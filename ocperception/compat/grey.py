"""The small grey frames of DQN, as OpenCV makes them but for rounding. OpenCV itself is only an extra."""

import functools

import numpy as np

SIDE = 84
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def small_grey(frame: np.ndarray) -> np.ndarray:
    grey = np.rint(frame @ _LUMA)
    return np.rint(_area_weights(grey.shape[0]) @ grey @ _area_weights(grey.shape[1]).T).astype(np.uint8)


@functools.cache
def _area_weights(length: int) -> np.ndarray:
    """(SIDE, length): the share that each pixel has in each cell."""
    edges = np.linspace(0, length, SIDE + 1)
    covered = np.clip(edges[:, None] - np.arange(length), 0, 1)
    return (np.diff(covered, axis=0) * SIDE / length).astype(np.float32)
