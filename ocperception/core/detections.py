"""The one type that carries objects between all stages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

UNTRACKED = -1


@dataclass(frozen=True, init=False, eq=False)
class Detections:
    """The objects of one frame, as read-only parallel arrays.

    Each argument becomes the attribute of the same name.

    Args:
        boxes: (N, 4) float32 `x0, y0, x1, y1` in the frame's pixels; `x1` and `y1` are exclusive.
        labels: (N,) class names.
        scores: (N,) float32 confidence; 1 by default.
        track_ids: (N,) int64, constant while an object lives. -1 before tracking, unless the source can tell objects
            apart.
        encodings: (N, D) float32 appearance codes, if the detector has them.
        motion: (N, 2) float32 `dx, dy` in pixels a step. A wrapper's tracker gives it; zeros by default.
        slots: (N,) int64, each object's place in the schema's `slot_names`. A wrapper's tracker gives it; -1 by
            default. `==` compares neither this nor `motion`.

    Example:
        >>> objects = Detections([[10, 20, 12, 24], [140, 90, 144, 106]], ["Ball", "Player"])
        >>> len(objects), objects[objects.labels == "Ball"].centers.tolist()
        (2, [[11.0, 22.0]])
    """

    boxes: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    track_ids: np.ndarray
    encodings: np.ndarray | None
    _slot_count = 0

    def __init__(
        self,
        boxes: ArrayLike = (),
        labels: ArrayLike = (),
        scores: ArrayLike | None = None,
        track_ids: ArrayLike | None = None,
        encodings: ArrayLike | None = None,
        motion: ArrayLike | None = None,
        slots: ArrayLike | None = None,
    ) -> None:
        corners = np.array(boxes, dtype=np.float32, order="C")
        if corners.size == 0:
            corners = corners.reshape(0, 4)
        if corners.ndim != 2 or corners.shape[1] != 4:
            raise ValueError(f"boxes must have shape (N, 4), as x0, y0, x1, y1; got {corners.shape}")
        if not np.isfinite(corners).all() or (corners[:, 2:] < corners[:, :2]).any():
            raise ValueError(f"boxes must be finite with x0 <= x1 and y0 <= y1 (not x, y, w, h); got {corners}")
        count = len(corners)
        self._freeze(
            corners,
            _column("labels", labels, str, count),
            _column("scores", np.ones(count) if scores is None else scores, np.float32, count),
            _column("track_ids", np.full(count, UNTRACKED) if track_ids is None else track_ids, np.int64, count),
            None if encodings is None else _column("encodings", encodings, np.float32, count, ndim=2),
            None if motion is None else _motion_column(motion, count),
            None if slots is None else _column("slots", slots, np.int64, count),
        )

    @classmethod
    def _adopt(cls, *columns: Any) -> Detections:
        """Take over fresh, valid arrays without checks or copies: the per-step path cannot afford them."""
        detections = object.__new__(cls)
        detections._freeze(*columns)
        return detections

    @classmethod
    def _defer(cls, source: Any, index: Any) -> Detections:
        """Take `source.columns(index)` when they are first read. Most steps' objects never are."""
        detections = object.__new__(cls)
        fields = detections.__dict__
        fields["_source"], fields["_index"] = source, index
        return detections

    def _unpack(self) -> None:
        if (source := self.__dict__.get("_source")) is not None:
            self._freeze(*source.columns(self.__dict__["_index"]))
            self.__dict__.pop("_source", None)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in self.__dataclass_fields__:
                self._unpack()
            return object.__getattribute__(self, name)

    def _freeze(
        self,
        boxes: np.ndarray,
        labels: np.ndarray,
        scores: np.ndarray,
        track_ids: np.ndarray,
        encodings: np.ndarray | None,
        motion: np.ndarray | None = None,
        slots: np.ndarray | None = None,
        slot_count: int = 0,
    ) -> None:
        for column in (boxes, labels, scores, track_ids, encodings):
            if column is not None:
                column.setflags(False)
        self.__dict__.update(boxes=boxes, labels=labels, scores=scores, track_ids=track_ids, encodings=encodings)
        if motion is not None:
            motion.setflags(False)
            self.__dict__["motion"] = motion
        if slots is not None:
            slots.setflags(False)
            self.__dict__.update(slots=slots, _slot_count=slot_count)

    # The defaults are made on first use, since most `Detections` come before the tracker and are never asked.
    @cached_property
    def motion(self) -> np.ndarray:
        """(N, 2) `dx, dy` in pixels a step."""
        self._unpack()
        return self.__dict__["motion"] if "motion" in self.__dict__ else np.broadcast_to(np.float32(0), (len(self), 2))

    @cached_property
    def slots(self) -> np.ndarray:
        """(N,) places in the schema's `slot_names`."""
        self._unpack()
        return self.__dict__["slots"] if "slots" in self.__dict__ else np.broadcast_to(np.int64(UNTRACKED), len(self))

    @classmethod
    def concatenate(cls, parts: Sequence[Detections]) -> Detections:
        """Join several sets of objects into one.

        Args:
            parts: In the order that their objects keep. Encodings are kept if every part has them.
        """
        if not parts:
            return cls()
        tracked = any(part._is_tracked() for part in parts)
        columns = zip(*(part._columns(tracked) for part in parts), strict=True)
        return cls._adopt(*(None if any(c is None for c in column) else np.concatenate(column) for column in columns))

    @property
    def centers(self) -> np.ndarray:
        """(N, 2) box centres, `x, y`."""
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    def _is_tracked(self) -> bool:
        self._unpack()
        return "motion" in self.__dict__ or "slots" in self.__dict__

    def _columns(self, tracked: bool = False) -> tuple[Any, ...]:
        found = self.boxes, self.labels, self.scores, self.track_ids, self.encodings
        return (*found, self.motion, self.slots) if tracked else found

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: Any) -> Detections:
        """A subset, such as `objects[objects.labels == "Ball"]`.

        Args:
            index: A position, a slice, an array of positions or a mask.
        """
        rows = np.atleast_1d(np.arange(len(self))[index])
        return self._adopt(*(None if column is None else column[rows] for column in self._columns(self._is_tracked())))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """A wrapper's objects give each slot's box, or zeros: tools that stack `info`, such as TorchRL, need numbers.

        Others are one object to numpy, which would otherwise take `len` and indexing for an endless nesting.
        """
        self._unpack()
        if self._slot_count and dtype != np.dtype(object):
            boxes = np.zeros((self._slot_count, 4), dtype or np.float32)
            boxes[self.slots] = self.boxes
            return boxes
        holder = np.empty((), object)
        holder[()] = self
        return holder

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Detections):
            return NotImplemented
        return all(np.array_equal(a, b) for a, b in zip(self._columns(), other._columns(), strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._columns(self._is_tracked()), {"_slot_count": self._slot_count}

    def __deepcopy__(self, memo: dict[int, Any]) -> Detections:
        return self  # Immutable, and vector envs deep-copy every info.


def _motion_column(values: ArrayLike, count: int) -> np.ndarray:
    column = np.array(values, dtype=np.float32, order="C")
    if column.shape != (count, 2) and (count or column.size):
        raise ValueError(f"motion must have shape ({count}, 2), as dx, dy for each box; got {column.shape}")
    return column.reshape(count, 2)


def _column(name: str, values: ArrayLike, dtype: Any, count: int, ndim: int = 1) -> np.ndarray:
    column = np.array(values, dtype=dtype, order="C")
    if column.ndim != ndim or len(column) != count:
        raise ValueError(f"{name} must be {ndim}-dimensional with one entry per box ({count}); got {column.shape}")
    return column
