"""What the tracker gives for a batch."""

from typing import Any

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.tracks import Tracks
from ocperception.perception import tables
from ocperception.perception.tracking.state import (
    DX,
    DY,
)


class TrackTable:
    """One step's tracks in several envs."""

    __slots__ = ("labels", "numbers", "rows", "slots")

    def __init__(self, labels: np.ndarray, numbers: np.ndarray, slots: np.ndarray, rows: np.ndarray) -> None:
        self.labels, self.slots = labels, slots
        self.rows = rows
        """The box, score and encoding of each object."""
        self.numbers = numbers
        """Its slot and id. Last come the number of objects and the overflow."""

    @property
    def overflows(self) -> np.ndarray:
        return self.numbers[:, -1, 1]

    def detections(self, index: int) -> Detections:
        return Detections._defer(self, index)

    def tracks(self, index: int) -> Tracks:
        return Tracks(self.slots[index], Detections._defer(self, index), self.numbers.item(index, -1, 1))

    def columns(self, index: int) -> tuple[Any, ...]:
        count = self.numbers.item(index, -1, 0)
        rows, (slots, ids) = self.rows[index, :count], self.numbers[index, :count].T.copy()
        encodings = rows[:, tables.KIND :].copy() if rows.shape[1] > tables.KIND else None
        boxes, scores = rows[:, : tables.SCORE].copy(), rows[:, tables.SCORE].copy()
        motion = self.slots[index, slots, DX : DY + 1]
        return boxes, self.labels.take(slots), scores, ids, encodings, motion, slots, len(self.labels)
