"""Joins the objects of two consecutive emulator frames, of which each may show only some sprites."""

from collections.abc import Mapping

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.kernel import kernel
from ocperception.core.schema import SlotSchema
from ocperception.perception.formation import CROWD_SLOTS
from ocperception.perception.identity import casts

_USUAL_REACH, _CAST_REACH, _CROWD_REACH = 8.0, 2.0, 12.0
"""Pixels that an object may move in one emulator frame. A cast's members take turns when close, and crowds jump."""


def special_reaches(schema: SlotSchema) -> dict[str, float]:
    crowds = [kind.name for kind in schema.classes if kind.capacity >= CROWD_SLOTS]
    return dict.fromkeys(crowds, _CROWD_REACH) | dict.fromkeys(casts(schema), _CAST_REACH)


def join_frames(previous: Detections, latest: Detections, special: Mapping[str, float] | None = None) -> Detections:
    """The latest frame's objects, and those of the previous frame that it does not show."""
    reaches = np.full(len(previous), _USUAL_REACH)
    for name, reach in (special or {}).items():
        reaches[previous.labels == name] = reach
    hidden = _unmatched(previous.boxes, latest.boxes, previous.labels[:, None] == latest.labels, reaches)
    return Detections.concatenate([latest, previous[hidden]]) if len(hidden) else latest


@kernel
def _unmatched(previous: np.ndarray, latest: np.ndarray, same_class: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    unmatched = np.empty(len(previous), np.int64)
    count = 0
    for index in range(len(previous)):
        matched = False
        for other in range(len(latest)):
            dx = (previous[index, 0] + previous[index, 2] - latest[other, 0] - latest[other, 2]) / 2
            dy = (previous[index, 1] + previous[index, 3] - latest[other, 1] - latest[other, 3]) / 2
            # Under another name, only a box in the very same place is the same thing: an object changing its look.
            matched |= max(abs(dx), abs(dy)) <= (reaches[index] if same_class[index, other] else 1.0)
        if not matched:
            unmatched[count] = index
            count += 1
    return unmatched[:count]
