"""Follows objects from step to step and writes the observation vector."""

import copy
from typing import Any

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.schema import FEATURES, MAX_JUMP, SlotSchema, frame_scale
from ocperception.perception.kernel import kernel
from ocperception.perception.slots import (
    ALIVE,
    COLUMNS,
    DX,
    DY,
    NOBODY,
    PRESENT,
    SCORE,
    UNSEEN,
    H,
    W,
    X,
    Y,
    admit_newcomers,
    continue_tracks,
)

_NO_ENCODINGS = Detections(encodings=np.empty((0, 0))).encodings


class Tracker:
    """The only state between a source of objects and the vector. `copy.deepcopy` takes a snapshot."""

    def __init__(self, schema: SlotSchema) -> None:
        capacities = [kind.capacity for kind in schema.classes]
        self._class_index = {name: index for index, name in enumerate(schema.class_names)}
        slot_classes = np.repeat(np.arange(len(capacities)), capacities)
        self._slot_labels = np.array(schema.class_names)[slot_classes]
        self._layout = (
            slot_classes,
            np.repeat([kind.hold for kind in schema.classes], capacities),
            MAX_JUMP * frame_scale(schema.frame_size),
            np.array([FEATURES.index(feature) for feature in schema.features]),
            schema.encoding(),
        )
        self.reset()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(state))  # Ray unpickles arrays as read-only views of shared memory.

    def reset(self) -> None:
        slots = len(self._slot_labels)
        self._table = np.zeros((slots, COLUMNS), np.float32)
        self._track_ids = np.zeros(slots, np.int64)
        self._encodings = np.zeros((slots, 0), np.float32)
        self._next_id = 0

    def observe(self, found: Detections) -> tuple[np.ndarray, dict[str, Any]]:
        """`update`, as an observation and its info."""
        vector, objects, overflow = self.update(found)
        return vector, {"objects": objects, "objects_overflow": overflow}

    def update(self, found: Detections) -> tuple[np.ndarray, Detections, int]:
        """Returns the vector, the objects in the slots, and the number of objects that found no slot."""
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
        vector, slots, boxes, scores, track_ids, kept, overflow, self._next_id = _step(
            (self._table, self._track_ids, self._encodings, self._next_id),
            self._layout,
            (found.boxes, classes, found.scores, encodings),
        )
        labels = self._slot_labels.take(slots)
        return vector, Detections._adopt(boxes, labels, scores, track_ids, kept if kept.shape[1] else None), overflow


@kernel
def _step(state: tuple, layout: tuple, found: tuple) -> tuple:
    """One call for the whole update, since a call costs more than the work."""
    table, track_ids, slot_encodings, next_id = state
    slot_classes, holds, reach, columns, encoding = layout
    overflow, next_id = _advance(table, track_ids, slot_encodings, next_id, slot_classes, holds, reach, *found)
    vector, slots, boxes, scores = _read_out(table, columns, encoding)
    return vector, slots, boxes, scores, track_ids[slots], slot_encodings[slots], overflow, next_id


@kernel
def _advance(
    table: np.ndarray,
    track_ids: np.ndarray,
    slot_encodings: np.ndarray,
    next_id: int,
    slot_classes: np.ndarray,
    holds: np.ndarray,
    reach: float,
    boxes: np.ndarray,
    classes: np.ndarray,
    scores: np.ndarray,
    encodings: np.ndarray,
) -> tuple[int, int]:
    points = np.empty((len(boxes), 2), np.float32)
    for index in range(len(boxes)):
        points[index, 0] = (boxes[index, 0] + boxes[index, 2]) / 2
        points[index, 1] = (boxes[index, 1] + boxes[index, 3]) / 2
    owners = np.full(len(table), NOBODY, np.int64)
    continue_tracks(table, slot_classes, points, classes, owners, reach)
    overflow = admit_newcomers(table, slot_classes, points, classes, scores.copy(), owners)
    for slot in range(len(table)):
        track, index = table[slot], owners[slot]
        if index == NOBODY:
            track[UNSEEN] += 1
            track[PRESENT] = track[ALIVE] > 0 and track[UNSEEN] <= holds[slot]
            # A track outlives its hold by one step, so that one miss costs neither identity nor motion.
            if track[UNSEEN] > holds[slot] + 1:
                track[:] = 0
            continue
        if track[ALIVE]:
            track[DX] = (points[index, 0] - track[X]) / (track[UNSEEN] + 1)
            track[DY] = (points[index, 1] - track[Y]) / (track[UNSEEN] + 1)
        else:
            track[DX] = track[DY] = 0
            track_ids[slot] = next_id
            next_id += 1
        track[PRESENT] = track[ALIVE] = 1
        track[UNSEEN] = 0
        track[X], track[Y] = points[index, 0], points[index, 1]
        track[W], track[H] = boxes[index, 2] - boxes[index, 0], boxes[index, 3] - boxes[index, 1]
        track[SCORE] = scores[index]
        for column in range(encodings.shape[1]):
            slot_encodings[slot, column] = encodings[index, column]
    return overflow, next_id


@kernel
def _read_out(
    table: np.ndarray, columns: np.ndarray, encoding: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    vector = np.zeros(len(table) * len(columns), np.float32)
    slots = np.empty(len(table), np.int64)
    boxes = np.empty((len(table), 4), np.float32)
    scores = np.empty(len(table), np.float32)
    count = 0
    for slot in range(len(table)):
        track = table[slot]
        if not track[PRESENT]:
            continue
        for entry in range(len(columns)):
            value = track[columns[entry]] * encoding[entry, 0] + encoding[entry, 1]
            vector[slot * len(columns) + entry] = min(max(value, encoding[entry, 2]), encoding[entry, 3])
        slots[count], scores[count] = slot, track[SCORE]
        boxes[count, 0], boxes[count, 2] = track[X] - track[W] / 2, track[X] + track[W] / 2
        boxes[count, 1], boxes[count, 3] = track[Y] - track[H] / 2, track[Y] + track[H] / 2
        count += 1
    return vector, slots[:count], boxes[:count], scores[:count]
