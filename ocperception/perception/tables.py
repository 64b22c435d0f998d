"""The objects of several frames in one array, which is how kernels take a batch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ocperception.core.detections import UNTRACKED, Detections

Proposals = tuple[np.ndarray, np.ndarray, np.ndarray]
"""A network's unnamed objects in one frame: boxes (N, 4), scores (N,) and encodings (N, D), all float32."""
SCORE, KIND, SOURCE_ID, ENCODING = range(4, 8)
"""Columns of a table's float32 rows, which start with the box. Proposals have no kind or id yet."""
ONLY_ENV = np.zeros(1, np.int64)
"""The `envs` of a batch of one."""


class ProposalTable(Sequence[Proposals]):
    __slots__ = ("rows", "spans")

    def __init__(self, rows: np.ndarray, spans: np.ndarray) -> None:
        """`spans` (frames, 2) has each frame's first row, and the one after its last. Other rows mean nothing."""
        self.rows, self.spans = rows, spans

    @classmethod
    def of(cls, frames: Sequence[Proposals]) -> "ProposalTable":
        if type(frames) is cls:
            return frames
        boxes, scores, encodings = map(np.concatenate, zip(*frames, strict=True))
        rows = np.empty((len(boxes), ENCODING + encodings.shape[1]), np.float32)
        rows[:, :SCORE], rows[:, SCORE], rows[:, ENCODING:] = boxes, scores, encodings
        ends = np.cumsum([0, *(len(own[0]) for own in frames)], dtype=np.int64)
        return cls(rows, np.column_stack([ends[:-1], ends[1:]]))

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return ProposalTable(self.rows, self.spans[index].copy())
        rows = self.rows[slice(*self.spans[index].tolist())]
        return rows[:, :SCORE].copy(), rows[:, SCORE].copy(), rows[:, ENCODING:].copy()


class ObjectTable:
    """Like a `ProposalTable`, of named objects. A row's kind is its place in `names`."""

    __slots__ = ("names", "rows", "spans")

    def __init__(self, rows: np.ndarray, spans: np.ndarray, names: tuple[str, ...]) -> None:
        self.rows, self.spans, self.names = rows, spans, names

    @classmethod
    def of(cls, found: Detections, kinds: Mapping[str, int]) -> "ObjectTable":
        """One frame's. A label that `kinds` lacks raises `KeyError`."""
        encodings = found.encodings
        rows = np.empty((len(found), ENCODING + (0 if encodings is None else encodings.shape[1])), np.float32)
        rows[:, :SCORE], rows[:, SCORE], rows[:, SOURCE_ID] = found.boxes, found.scores, found.track_ids
        rows[:, KIND] = [kinds[label] for label in found.labels.tolist()]
        if encodings is not None:
            rows[:, ENCODING:] = encodings
        return cls(rows, np.array([[0, len(rows)]], np.int64), tuple(kinds))

    def detections(self, frame: int) -> Detections:
        return Detections._defer(self, frame)

    def columns(self, frame: int) -> tuple[Any, ...]:
        rows = self.rows[slice(*self.spans[frame].tolist())]
        labels, ids = np.array(self.names)[rows[:, KIND].astype(int)], np.full(len(rows), UNTRACKED, np.int64)
        return rows[:, :SCORE].copy(), labels, rows[:, SCORE].copy(), ids, rows[:, ENCODING:].copy()
