"""A motion source for pictures whose pixels never repeat exactly: compressed video, smoothed or noisy graphics."""

import numpy as np
from scipy import ndimage

from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings

_NOISE_MARGIN = 6
"""How many times the noise a change must be."""
_MIN_AREA = 3


class MedianImage:
    """What differs from each pixel's median by more than the noise does. The camera must be steady."""

    def __init__(self, settings: TeacherSettings = DEFAULT_THRESHOLDS) -> None:
        self._settings = settings

    def fit(self, frames: np.ndarray) -> None:
        self._background = np.median(frames, axis=0).astype(np.int16)
        noise = np.median([self._change(frame) for frame in frames[:: len(frames) // 16 + 1]])
        least = self._settings.median_change
        self._threshold = max(least, min(_NOISE_MARGIN * float(noise), 2 * least))

    def _change(self, frame: np.ndarray) -> np.ndarray:
        red, green, blue = np.abs(frame - self._background).transpose(2, 0, 1)
        return np.maximum(np.maximum(red, green), blue)

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        change = self._change(stack[time])
        # Compression smears an object into its surroundings; its true edge is where the change halves.
        changed = (change > self._threshold) & (2 * change > ndimage.maximum_filter(change, 3))
        specks, _ = ndimage.label(changed, np.ones((3, 3)))
        return changed & (np.bincount(specks.ravel()) >= _MIN_AREA)[specks]
