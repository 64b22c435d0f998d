"""What `ObjectWrapper` asks of a user's own detector."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol, runtime_checkable

import numpy as np

from ocperception.core.detections import Detections

FrameDetector = Callable[[np.ndarray], Detections]
"""A function from one uint8 RGB frame (H, W, 3) to its labelled objects."""


@runtime_checkable
class Detector(Protocol):
    def perceive(self, frames: np.ndarray) -> Sequence[Detections]:
        """The labelled objects of each uint8 RGB frame of (B, H, W, 3)."""


def frame_detector(detector: Detector | FrameDetector) -> FrameDetector:
    """Either kind of detector as a checked function of one frame."""
    if not isinstance(detector, Detector) and not callable(detector):
        raise TypeError(f"detector must be a function of a frame, or have perceive(frames); got {detector!r}")
    return partial(_detect, detector)


def _detect(detector: Detector | FrameDetector, frame: np.ndarray) -> Detections:
    found = detector.perceive(frame[None])[0] if isinstance(detector, Detector) else detector(frame)
    if not isinstance(found, Detections):
        raise TypeError(f"The detector must return Detections(boxes, labels); got {type(found).__name__}")
    return found
