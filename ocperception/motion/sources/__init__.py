"""Motion sources: which pixels of a frame belong to moving things."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ocperception.core.extras import is_installed
from ocperception.motion.blobs import pack
from ocperception.motion.scenery.backgrounds import mode_image
from ocperception.motion.scenery.console import ConsoleSprites, is_console
from ocperception.motion.scenery.source import SceneryMode
from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings
from ocperception.motion.sources.backdrops import Backdrops
from ocperception.motion.sources.flow import OpticalFlow
from ocperception.motion.sources.median import MedianImage
from ocperception.motion.sources.shapes import Shapes, has_smooth_shapes

BACKGROUND_FRAMES = 384
"""Frames that a source is fitted on, unless it has a `sample_size`."""
_MAX_FLAT_COLORS = 64
_MAX_STEADY_SHARE = 0.15
"""If more of the picture differs from its median, the camera moves."""


class MotionSource(Protocol):
    """Says which pixels of a frame belong to moving things. Pass your own to `train_bundle`.

    It is fitted on up to 384 frames, or on its `sample_size` if it has that attribute.

    Example:
        >>> class Brighter:
        ...     def fit(self, frames):
        ...         self.usual = np.median(frames, axis=0)
        ...
        ...     def mask(self, stack, time):
        ...         return (stack[time] > self.usual + 30).any(axis=2)
        >>> frames = np.zeros((4, 8, 8, 3), np.uint8)
        >>> frames[0, 2, 5] = 255
        >>> source: MotionSource = Brighter()
        >>> source.fit(frames)
        >>> np.argwhere(source.mask(frames, 0)).tolist()
        [[2, 5]]
    """

    def fit(self, frames: np.ndarray) -> None:
        """Learn what the picture is like. It is called once.

        Args:
            frames: A sample of unrelated uint8 RGB frames, (N, H, W, 3).
        """

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        """The moving pixels of one frame, as bool (H, W).

        Args:
            stack: Consecutive uint8 RGB frames, (T, H, W, 3).
            time: The frame's index in `stack`.
        """


class ModeImage:
    """The paper's source: what differs from each pixel's most common colour."""

    def fit(self, frames: np.ndarray) -> None:
        images = np.stack([pack(frame) for frame in frames])
        self.background = mode_image(images, np.ones(images.shape, bool))

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        return pack(stack[time]) != self.background


MOTION_SOURCES: dict[str, Callable[[TeacherSettings], MotionSource]] = {
    "console": ConsoleSprites,
    "scenery": SceneryMode,
    "shapes": Shapes,
    "median": MedianImage,
    "flow": OpticalFlow,
    "mode": lambda _: ModeImage(),
    "backdrops": lambda _: Backdrops(),
}


def layers_of(source: MotionSource, stack: np.ndarray, time: int) -> np.ndarray:
    """The source's mask, with a number for each layer if it tells some apart."""
    return np.asarray(getattr(source, "layers", source.mask)(stack, time), np.uint8)


def has_flat_colors(frames: np.ndarray) -> bool:
    return bool(np.median([len(np.unique(pack(frame))) for frame in frames]) <= _MAX_FLAT_COLORS)


def choose_source(frames: np.ndarray, settings: TeacherSettings = DEFAULT_THRESHOLDS) -> str:
    """The name of the source that suits a sample of unrelated frames."""
    if not is_console(frames.shape[1:]) and has_smooth_shapes(frames):
        return "shapes"
    if has_flat_colors(frames):
        return "console" if is_console(frames.shape[1:]) else "scenery"
    median = MedianImage(settings)
    median.fit(frames)
    moving = np.mean([median.mask(frames, index).mean() for index in range(len(frames))])
    return "flow" if moving > _MAX_STEADY_SHARE and is_installed("cv2") else "median"
