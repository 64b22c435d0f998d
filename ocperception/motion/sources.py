"""Motion sources: which pixels of a frame belong to moving things."""

from typing import Protocol

import numpy as np

from ocperception.core.checks import is_installed
from ocperception.motion.backdrops import Backdrops
from ocperception.motion.backgrounds import mode_image
from ocperception.motion.flow import OpticalFlow
from ocperception.motion.median import MedianImage
from ocperception.motion.regions import pack
from ocperception.motion.scenery import SceneryMode

BACKGROUND_FRAMES = 384
"""Frames that a source is fitted on, unless it has a `sample_size`."""
_MAX_FLAT_COLORS = 64
_MAX_STEADY_CHANGE = 0.15
"""If more of the picture differs from its median, the camera moves."""


class MotionSource(Protocol):
    def fit(self, frames: np.ndarray) -> None:
        """Learn from a sample of unrelated frames, (N, H, W, 3) uint8."""

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        """(H, W) bool for frame `time` of a stack of consecutive frames, (T, H, W, 3)."""


class ModeImage:
    """The paper's source: what differs from each pixel's most common colour."""

    def fit(self, frames: np.ndarray) -> None:
        images = np.stack([pack(frame) for frame in frames])
        self.background = mode_image(images, np.ones(images.shape, bool))

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        return pack(stack[time]) != self.background


MOTION_SOURCES: dict[str, type[MotionSource]] = {
    "scenery": SceneryMode,
    "median": MedianImage,
    "flow": OpticalFlow,
    "mode": ModeImage,
    "backdrops": Backdrops,
}


def has_flat_colors(frames: np.ndarray) -> bool:
    return bool(np.median([len(np.unique(pack(frame))) for frame in frames]) <= _MAX_FLAT_COLORS)


def choose_source(frames: np.ndarray) -> str:
    """The name of the source that suits a sample of unrelated frames."""
    if has_flat_colors(frames):
        return "scenery"
    median = MedianImage()
    median.fit(frames)
    moving = np.mean([median.mask(frames, index).mean() for index in range(len(frames))])
    return "flow" if moving > _MAX_STEADY_CHANGE and is_installed("cv2") else "median"
