"""Follows objects from step to step, and keeps each in its slot."""

import copy
from typing import Any

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.kernel import kernel, subkernel
from ocperception.core.schema import FEATURES, SlotSchema, frame_scale
from ocperception.core.tracks import Tracks
from ocperception.perception.cast import learn_motion
from ocperception.perception.identity import CAST, behaviour, continue_tracks, dormancy, remember_look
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
    H,
    W,
    X,
    Y,
    admit_newcomers,
)

_FEATURE_COUNT = len(FEATURES)
_SHOT_SPEED_KEPT = 0.95
"""By each new shot, so that a gun whose speed has changed is followed again."""
_NO_ENCODINGS = Detections(encodings=np.empty((0, 0))).encodings


class Tracker:
    """The only state between a source of objects and the observation. `copy.deepcopy` takes a snapshot."""

    def __init__(self, schema: SlotSchema) -> None:
        capacities = [kind.capacity for kind in schema.classes]
        self._class_index = {name: index for index, name in enumerate(schema.class_names)}
        slot_classes = np.repeat(np.arange(len(capacities)), capacities)
        self._slot_labels = np.array(schema.class_names)[slot_classes]
        self._layout = (
            (
                slot_classes,
                np.repeat([behaviour(kind) for kind in schema.classes], capacities),
                schema.slot_names.index("Player") if "Player" in schema.slot_names else NOBODY,
                float(frame_scale(schema.frame_size)),
            ),
            np.repeat([(kind.hold, dormancy(kind)) for kind in schema.classes], capacities, axis=0),
        )
        self.reset()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(state))  # Ray unpickles arrays as read-only views of shared memory.

    def reset(self) -> None:
        slots = len(self._slot_labels)
        self._table = np.zeros((slots, COLUMNS), np.float32)
        self._track_ids = np.zeros(slots, np.int64)
        self._encodings = np.zeros((slots, 0), np.float32)
        self._looks = np.zeros((slots, 0), np.float32)
        self._next_id = 0

    def track(self, found: Detections) -> Tracks:
        """Take one step's labelled objects."""
        try:
            classes = np.array([self._class_index[label] for label in found.labels.tolist()], np.int64)
        except KeyError as error:
            raise ValueError(
                f"The detector reported the class {error}, but the schema has only {list(self._class_index)}. "
                "Add the class to the schema, or leave such objects out."
            ) from None
        encodings = _NO_ENCODINGS if found.encodings is None else found.encodings
        assert encodings is not None
        if encodings.shape[1] not in (0, self._encodings.shape[1]):
            self._encodings = np.zeros((len(self._table), encodings.shape[1]), np.float32)
            self._looks = np.zeros_like(self._encodings)
        rows, slots, boxes, motion, scores, track_ids, kept, overflow, self._next_id = _step(
            (self._table, self._track_ids, self._encodings, self._looks, self._next_id),
            self._layout,
            (found.boxes, classes, found.scores, found.track_ids, encodings),
        )
        labels = self._slot_labels.take(slots)
        objects = Detections._adopt(boxes, labels, scores, track_ids, kept if kept.shape[1] else None, motion, slots)
        return Tracks(rows, objects, overflow)


@kernel
def _step(state: tuple, layout: tuple, found: tuple) -> tuple:
    """One call for the whole update, since a call costs more than the work."""
    table, track_ids, slot_encodings, looks, next_id = state
    rules, patience = layout
    boxes, classes, scores, source_ids, encodings = found
    points = np.empty((len(boxes), 2), np.float32)
    for index in range(len(boxes)):
        points[index, 0] = (boxes[index, 0] + boxes[index, 2]) / 2
        points[index, 1] = (boxes[index, 1] + boxes[index, 3]) / 2
    owners = np.full(len(table), NOBODY, np.int64)
    continue_tracks(table, looks, rules, (points, classes, source_ids, encodings), owners)
    overflow = admit_newcomers(table, rules[0], points, classes, scores.copy(), owners)
    for slot in range(len(table)):
        track, index = table[slot], owners[slot]
        if index == NOBODY:
            _miss(track, patience[slot, 0], patience[slot, 1])
            continue
        if track[STATE] == EMPTY:
            track_ids[slot], track[SIGHTINGS] = next_id, 0
            next_id += 1
        if rules[1][slot] == CAST:
            learn_motion(track, points[index, 0], points[index, 1], rules[3])
        _move(track, points[index, 0], points[index, 1])
        track[W], track[H] = boxes[index, 2] - boxes[index, 0], boxes[index, 3] - boxes[index, 1]
        track[SCORE], track[SOURCE_ID] = scores[index], source_ids[index]
        for column in range(encodings.shape[1]):
            slot_encodings[slot, column] = encodings[index, column]
        remember_look(looks, slot, encodings, index, track[SIGHTINGS])
    rows, slots, kept_boxes, motion, kept_scores = _read_out(table)
    return rows, slots, kept_boxes, motion, kept_scores, track_ids[slots], slot_encodings[slots], overflow, next_id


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
        speed = np.hypot(track[DX], track[DY])
        if speed >= 1:
            track[COURSE_X], track[COURSE_Y] = track[DX], track[DY]
            if track[SIGHTINGS] == 2:
                track[SHOT_SPEED] = speed
    else:
        track[DX] = track[DY] = track[COURSE_X] = track[COURSE_Y] = 0
        track[SHOT_SPEED] *= _SHOT_SPEED_KEPT
    track[PRESENT], track[STATE], track[UNSEEN], track[X], track[Y] = 1, ALIVE, 0, x, y
    track[SIGHTINGS] += 1


@kernel
def _read_out(table: np.ndarray) -> tuple:
    rows = np.zeros((len(table), _FEATURE_COUNT), np.float32)
    slots = np.empty(len(table), np.int64)
    boxes = np.empty((len(table), 4), np.float32)
    motion = np.empty((len(table), 2), np.float32)
    scores = np.empty(len(table), np.float32)
    count = 0
    for slot in range(len(table)):
        track = table[slot]
        if not track[PRESENT]:
            continue
        for column in range(_FEATURE_COUNT):
            rows[slot, column] = track[column]
        slots[count], scores[count] = slot, track[SCORE]
        boxes[count, 0], boxes[count, 2] = track[X] - track[W] / 2, track[X] + track[W] / 2
        boxes[count, 1], boxes[count, 3] = track[Y] - track[H] / 2, track[Y] + track[H] / 2
        motion[count, 0], motion[count, 1] = track[DX], track[DY]
        count += 1
    return rows, slots[:count], boxes[:count], motion[:count], scores[:count]
