"""Joins the objects of consecutive emulator frames, of which each may show only some sprites."""

from collections.abc import Iterable, Mapping

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.schema import SlotSchema
from ocperception.kernels.compiling import step_kernel, subkernel
from ocperception.perception.tables import KIND, SCORE, ObjectTable
from ocperception.perception.tracking.association import persistent_classes
from ocperception.perception.tracking.formation import CROWD_SLOTS

_USUAL_REACH, _PERSISTENT_REACH, _CROWD_REACH = 8.0, 2.0, 12.0
"""Pixels that an object may move in one emulator frame. Persistent ones take turns when close, and crowds jump."""
_REPEATED = -1.0


def special_reaches(schema: SlotSchema) -> dict[str, float]:
    crowds = [kind.name for kind in schema.classes if kind.capacity >= CROWD_SLOTS]
    return dict.fromkeys(crowds, _CROWD_REACH) | dict.fromkeys(persistent_classes(schema), _PERSISTENT_REACH)


def class_reaches(names: Iterable[str], special: Mapping[str, float]) -> np.ndarray:
    return np.array([special.get(name, _USUAL_REACH) for name in names], np.float32)


def join_frames(previous: Detections, latest: Detections, special: Mapping[str, float] | None = None) -> Detections:
    """The latest frame's objects, and those of the previous frame that it does not show."""
    kinds = {name: kind for kind, name in enumerate({*previous.labels.tolist(), *latest.labels.tolist()})}
    earlier, later = (ObjectTable.of(own, kinds).rows for own in (previous, latest))
    hidden = np.empty(len(earlier), bool)
    _mark_hidden(earlier, later, class_reaches(kinds, special or {}), hidden)
    return Detections.concatenate([latest, previous[hidden]]) if hidden.any() else latest


@step_kernel
def _mark_hidden(previous: np.ndarray, latest: np.ndarray, reaches: np.ndarray, hidden: np.ndarray) -> None:
    for index in range(len(previous)):
        hidden[index] = not _is_shown(previous[index], latest, reaches, 1, 0)


@subkernel
def join_rows(rows: np.ndarray, ends: np.ndarray, reaches: np.ndarray) -> int:
    """Keep each object's latest sighting, at the front of `rows`, and give their number.

    `rows` has one frame's objects after another's, from the latest frame back, and `ends` says where each frame's end.
    """
    for age in range(1, len(ends)):
        for index in range(ends[age - 1], ends[age]):
            for later in range(age - 1, -1, -1):
                shown = rows[ends[later - 1] if later else 0 : ends[later]]
                likely = min(max(index - ends[age - 1] - 2, 0), len(shown))
                if _is_shown(rows[index], shown, reaches, age - later, likely):
                    rows[index, SCORE] = _REPEATED
                    break
    end = ends[0]
    for index in range(ends[0], ends[-1]):
        if rows[index, SCORE] != _REPEATED:
            for column in range(rows.shape[1]):
                rows[end, column] = rows[index, column]
            end += 1
    return end


@subkernel
def _is_shown(row: np.ndarray, latest: np.ndarray, reaches: np.ndarray, frames: int, likely: int) -> bool:
    """Whether an object of some `frames` ago is among the `latest`. The search starts at `likely`."""
    reach, x, y = (1 + frames) * reaches[int(row[KIND])], row[0] + row[2], row[1] + row[3]
    for step in range(likely, likely + len(latest)):
        other = latest[step - len(latest) * (step >= len(latest))]
        # Under another name, only a box in the very same place is the same thing: an object changing its look.
        if max(abs(x - other[0] - other[2]), abs(y - other[1] - other[3])) <= (
            reach if other[KIND] == row[KIND] else 2
        ):
            return True
    return False
