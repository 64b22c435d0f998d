"""Follows objects from step to step, and keeps each in its slot."""

from typing import Any

import numpy as np

from ocperception.core.block import Block
from ocperception.core.detections import Detections
from ocperception.core.kernel import step_kernel, subkernel
from ocperception.core.schema import FEATURES, SlotSchema, frame_scale
from ocperception.core.tracks import Tracks
from ocperception.perception import tables
from ocperception.perception.cast import learn_motion
from ocperception.perception.identity import (
    CAST,
    behaviour,
    continue_tracks,
    dormancy,
    length,
    normalize,
    remember_look,
)
from ocperception.perception.slots import (
    ALIVE,
    COLUMNS,
    COURSE_X,
    COURSE_Y,
    DORMANT,
    DX,
    DY,
    EMPTY,
    NOBODY,
    PRESENT,
    SCORE,
    SHOT_SPEED,
    SIGHTINGS,
    SOURCE_ID,
    STATE,
    UNSEEN,
    WAITING,
    H,
    Slots,
    Step,
    W,
    X,
    Y,
    admit_newcomers,
)
from ocperception.perception.tables import ObjectTable

_FEATURE_COUNT = len(FEATURES)
_SHOT_SPEED_KEPT = 0.95
"""By each new shot, so that a gun whose speed has changed is followed again."""
_FIRST_ENV = np.zeros(1, np.int64)


class TrackTable:
    """One step's tracks in several envs."""

    __slots__ = ("_labels", "_numbers", "_rows", "slots")

    def __init__(self, envs: int, labels: np.ndarray, encoding: int) -> None:
        self._labels, self.slots = labels, np.zeros((envs, len(labels), _FEATURE_COUNT), np.float32)
        self._rows = np.empty((envs, len(labels), tables.KIND + encoding), np.float32)
        """The box, score and encoding of each object."""
        self._numbers = np.empty((envs, len(labels) + 1, 2), np.int64)
        """Its slot and id. Last come the number of objects and the overflow."""

    @property
    def overflows(self) -> np.ndarray:
        return self._numbers[:, -1, 1]

    def detections(self, index: int) -> Detections:
        return Detections._defer(self, index)

    def tracks(self, index: int) -> Tracks:
        return Tracks(self.slots[index], Detections._defer(self, index), self._numbers.item(index, -1, 1))

    def columns(self, index: int) -> tuple[Any, ...]:
        count = self._numbers.item(index, -1, 0)
        rows, (slots, ids) = self._rows[index, :count], self._numbers[index, :count].T.copy()
        encodings = rows[:, tables.KIND :].copy() if rows.shape[1] > tables.KIND else None
        boxes, scores = rows[:, : tables.SCORE].copy(), rows[:, tables.SCORE].copy()
        return boxes, self._labels.take(slots), scores, ids, encodings, self.slots[index, slots, DX : DY + 1], slots


class _Envs(Block):
    step: Step
    slots: tuple[Slots, ...]


class Tracker:
    """The only state between a source of objects and the observation. `copy.deepcopy` takes a snapshot."""

    def __init__(self, schema: SlotSchema, envs: int = 1) -> None:
        capacities = [kind.capacity for kind in schema.classes]
        self._names = tuple(schema.class_names)
        self._kinds = {name: kind for kind, name in enumerate(self._names)}
        slot_classes, count = np.repeat(np.arange(len(capacities)), capacities), sum(capacities)
        self._slot_labels = np.array(self._names)[slot_classes]
        step = Step(
            slot_classes=slot_classes,
            behaviours=np.repeat([behaviour(kind) for kind in schema.classes], capacities),
            patience=np.repeat([(kind.hold, dormancy(kind)) for kind in schema.classes], capacities, axis=0),
            player=schema.slot_names.index("Player") if "Player" in schema.slot_names else NOBODY,
            scale=frame_scale(schema.frame_size),
            **{name: np.zeros(count) for name in ("owners", "cheapest", "costs", "by_class")},
            **_room_for_objects(count, 0),
        )
        empty = np.zeros((count, 0))
        slots = [
            Slots(table=np.zeros((count, COLUMNS)), ids=np.zeros(count), encodings=empty, looks=empty)
            for _ in range(envs)
        ]
        self._envs, self._encoding = _Envs(step=step, slots=tuple(slots)), 0

    def reset(self, env: int = 0) -> None:
        slots = self._envs.slots[env]
        slots.table[:] = slots.encodings[:] = slots.looks[:] = slots.next_id = 0
        self._encoding *= len(self._envs.slots) > 1

    def track(self, found: Detections) -> Tracks:
        """Take one step's labelled objects."""
        table = vars(found).get("_source")
        if type(table) is not ObjectTable or len(table.spans) > 1 or table.names != self._names:
            try:
                table = ObjectTable.of(found, self._kinds)
            except KeyError as error:
                raise ValueError(
                    f"The detector reported the class {error}, but the schema has only {list(self._names)}. "
                    "Add the class to the schema, or leave such objects out."
                ) from None
        return self.track_all(_FIRST_ENV, table).tracks(0)

    def track_all(self, envs: np.ndarray, found: ObjectTable) -> TrackTable:
        """Take a step's objects in each of `envs`. Their kinds follow the schema."""
        state, encoding = self._envs, found.rows.shape[1] - tables.ENCODING
        if encoding and encoding != self._encoding:
            self._encoding = encoding
            for slots in state.slots:
                slots.encodings, slots.looks = np.zeros((2, len(slots.table), encoding), np.float32)
        out = TrackTable(len(envs), self._slot_labels, self._encoding)
        while most := _track(state.address, envs, found.rows, found.spans, out.slots, out._rows, out._numbers):
            for name, array in _room_for_objects(2 * most, encoding).items():
                setattr(state.step, name, array)
        return out


def _room_for_objects(count: int, encoding: int) -> dict[str, np.ndarray]:
    names = ("xs", "ys", "classes", "scores", "source_ids", "states", "distances")
    return {"looks": np.zeros((count, encoding))} | {name: np.zeros(count) for name in names}


_envs_at = _Envs.finder()


@step_kernel
def _track(
    address: int,
    envs: np.ndarray,
    found: np.ndarray,
    spans: np.ndarray,
    features: np.ndarray,
    rows: np.ndarray,
    numbers: np.ndarray,
) -> int:
    """Fill in the last three and return 0; or, before anything is done, a number of objects that lacks room."""
    state, most = _envs_at(address), 1
    step = state.step
    for index in range(len(envs)):
        most = max(most, spans[index, 1] - spans[index, 0])
    if most > len(step.xs) or step.looks.shape[1] != found.shape[1] - tables.ENCODING:
        return most
    for index in range(len(envs)):
        slots, own = state.slots[envs[index]], found[spans[index, 0] : spans[index, 1]]
        _take_objects(step, own)
        continue_tracks(slots, step)
        numbers[index, len(slots.table), 1] = admit_newcomers(slots.table, step)
        _advance(slots, step, own)
        _read_out(slots, features[index], rows[index], numbers[index])
    return 0


@subkernel
def _take_objects(step: Step, found: np.ndarray) -> None:
    step.count = len(found)
    for index in range(len(found)):
        row, look = found[index], step.looks[index]
        step.xs[index], step.ys[index], step.states[index] = (row[0] + row[2]) / 2, (row[1] + row[3]) / 2, WAITING
        step.classes[index], step.scores[index] = row[tables.KIND], row[tables.SCORE]
        step.source_ids[index] = row[tables.SOURCE_ID]
        for axis in range(len(look)):
            look[axis] = row[np.uint64(tables.ENCODING + axis)]
        normalize(look)


@subkernel
def _advance(slots: Slots, step: Step, found: np.ndarray) -> None:
    for slot in range(len(slots.table)):
        track, index = slots.table[slot], step.owners[slot]
        if index == NOBODY:
            _miss(track, step.patience[slot, 0], step.patience[slot, 1])
            continue
        if track[STATE] == EMPTY:
            slots.ids[slot], track[SIGHTINGS] = slots.next_id, 0
            slots.next_id += 1
        if step.behaviours[slot] == CAST:
            learn_motion(track, step.xs[index], step.ys[index], step.scale)
        _move(track, step.xs[index], step.ys[index])
        row, encoding = found[index], slots.encodings[slot]
        track[W], track[H], track[SCORE] = row[2] - row[0], row[3] - row[1], row[tables.SCORE]
        track[SOURCE_ID] = row[tables.SOURCE_ID]
        for axis in range(len(row) - tables.ENCODING):
            encoding[axis] = row[np.uint64(tables.ENCODING + axis)]
        remember_look(slots.looks[slot], step.looks[index], track[SIGHTINGS])


@subkernel
def _miss(track: np.ndarray, hold: int, dormant_steps: int) -> None:
    track[UNSEEN] += 1
    track[PRESENT] = track[STATE] == ALIVE and track[UNSEEN] <= hold
    # A track outlives its hold by one step, so that one miss costs neither identity nor motion.
    if track[STATE] != EMPTY and track[UNSEEN] > hold + 1:
        track[STATE] = DORMANT if track[UNSEEN] <= hold + 1 + dormant_steps else EMPTY


@subkernel
def _move(track: np.ndarray, x: float, y: float) -> None:
    if track[STATE] == ALIVE:
        track[DX], track[DY] = (x - track[X]) / (track[UNSEEN] + 1), (y - track[Y]) / (track[UNSEEN] + 1)
        speed = length(track[DX], track[DY])
        if speed >= 1:
            track[COURSE_X], track[COURSE_Y] = track[DX], track[DY]
            if track[SIGHTINGS] == 2:
                track[SHOT_SPEED] = speed
    else:
        track[DX] = track[DY] = track[COURSE_X] = track[COURSE_Y] = 0
        track[SHOT_SPEED] *= _SHOT_SPEED_KEPT
    track[PRESENT], track[STATE], track[UNSEEN], track[X], track[Y] = 1, ALIVE, 0, x, y
    track[SIGHTINGS] += 1


@subkernel
def _read_out(slots: Slots, features: np.ndarray, rows: np.ndarray, numbers: np.ndarray) -> None:
    count = 0
    for slot in range(len(slots.table)):
        track = slots.table[slot]
        if not track[PRESENT]:
            continue
        for column in range(_FEATURE_COUNT):
            features[slot, column] = track[column]
        row, numbers[count, 0], numbers[count, 1] = rows[count], slot, slots.ids[slot]
        row[0], row[2] = track[X] - track[W] / 2, track[X] + track[W] / 2
        row[1], row[3], row[tables.SCORE] = track[Y] - track[H] / 2, track[Y] + track[H] / 2, track[SCORE]
        for axis in range(len(row) - tables.KIND):
            row[np.uint64(tables.KIND + axis)] = slots.encodings[slot, axis]
        count += 1
    numbers[len(slots.table), 0] = count
