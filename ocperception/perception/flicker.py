"""Joins the objects of two consecutive emulator frames, of which each may show only some sprites."""

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.kernel import kernel

_SAME_OBJECT_PIXELS = 8.0
"""How far an object may move in one emulator frame."""


def join_frames(previous: Detections, latest: Detections) -> Detections:
    """The latest frame's objects, and those of the previous frame that it does not show."""
    hidden = _unmatched(previous.boxes, latest.boxes, previous.labels[:, None] == latest.labels)
    return Detections.concatenate([latest, previous[hidden]]) if len(hidden) else latest


@kernel
def _unmatched(previous: np.ndarray, latest: np.ndarray, same_class: np.ndarray) -> np.ndarray:
    unmatched = np.empty(len(previous), np.int64)
    count = 0
    for index in range(len(previous)):
        matched = False
        for other in range(len(latest)):
            dx = (previous[index, 0] + previous[index, 2] - latest[other, 0] - latest[other, 2]) / 2
            dy = (previous[index, 1] + previous[index, 3] - latest[other, 1] - latest[other, 3]) / 2
            # Under another name, only a box in the very same place is the same thing: an object changing its look.
            matched |= max(abs(dx), abs(dy)) <= (_SAME_OBJECT_PIXELS if same_class[index, other] else 1.0)
        if not matched:
            unmatched[count] = index
            count += 1
    return unmatched[:count]
