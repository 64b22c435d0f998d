"""A network's unnamed objects."""

from collections.abc import Sequence
from typing import Any

import numpy as np

Proposals = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Those of one frame: boxes (N, 4), scores (N,) and encodings (N, D), all float32."""
SCORE, ENCODING = 4, 5
"""Columns of a table's rows, which start with the box."""


class ProposalTable(Sequence[Proposals]):
    """Those of several frames in one array, which is how kernels take a batch."""

    __slots__ = ("rows", "spans")

    def __init__(self, rows: np.ndarray, spans: np.ndarray) -> None:
        """`spans` (frames, 2) has each frame's first row, and the one after its last."""
        self.rows, self.spans = rows, spans

    @classmethod
    def of(cls, frames: Sequence[Proposals]) -> "ProposalTable":
        if type(frames) is cls:
            return frames
        ends = np.cumsum([0, *(len(boxes) for boxes, _, _ in frames)], dtype=np.int64)
        rows = np.concatenate([np.column_stack(own) for own in frames])
        return cls(np.ascontiguousarray(rows, np.float32), np.column_stack([ends[:-1], ends[1:]]))

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return ProposalTable(self.rows, self.spans[index].copy())
        rows = self.rows[slice(*self.spans[index].tolist())]
        return rows[:, :SCORE].copy(), rows[:, SCORE].copy(), rows[:, ENCODING:].copy()
