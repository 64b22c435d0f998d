"""Motion from dense optical flow, for textured scenery that moves with the camera."""

import numpy as np

from ocperception.core.extras import require_extra
from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings

_GAP = 2
"""Frames two apart are in the same phase of any flicker."""
_MIN_CHANGE = 24


class OpticalFlow:
    """Farnebäck's flow, from OpenCV, less the camera's: the median flow of the textured pixels.

    It needs no background, but finds only what is moving at that moment, with loose edges.
    """

    def __init__(self, settings: TeacherSettings = DEFAULT_THRESHOLDS) -> None:
        require_extra("cv2", "opencv", "Optical flow")
        self._settings = settings

    def fit(self, frames: np.ndarray) -> None:
        """There is nothing to learn."""

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        import cv2

        frame, other = stack[time], stack[(time + _GAP) % (2 * _GAP)]
        grey, other_grey = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (frame, other))
        flow = cv2.calcOpticalFlowFarneback(grey, other_grey, np.zeros(0, np.float32), 0.5, 3, 7, 3, 5, 1.1, 0)
        textured = cv2.Laplacian(grey, cv2.CV_16S) != 0
        camera = np.median(flow[textured], axis=0).round() if textured.any() else np.zeros(2)
        height, width = grey.shape
        shift = np.array([[1, 0, -camera[0]], [0, 1, -camera[1]]], np.float32)
        steadied = cv2.warpAffine(other, shift, (width, height), frame.copy(), borderMode=cv2.BORDER_TRANSPARENT)
        # Flow spills over an object's edges; the picture's own change does not.
        changed = (cv2.absdiff(frame, steadied).max(axis=2) >= _MIN_CHANGE).astype(np.uint8)
        # A flat object changes only at its front and its back.
        changed = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
        return (changed > 0) & (np.linalg.norm(flow - camera, axis=2) >= self._settings.flow_speed)
