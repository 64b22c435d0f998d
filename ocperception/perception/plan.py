"""One env's step from frames to observation, as calls whose arguments are all made beforehand.

Python's own work would cost a tenth of a bare step. So the kernels work on fixed arrays, and a step's results leave as
one copy of them.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.tracks import Tracks
from ocperception.perception.encoders import Encoder, VectorEncoder
from ocperception.perception.readings import FrameReader
from ocperception.perception.readings.controls import Controls
from ocperception.perception.selection import ClassSelection
from ocperception.perception.streams import Follower
from ocperception.perception.tables import ENCODING, ONLY_ENV
from ocperception.perception.tracking.track_table import TrackTable
from ocperception.perception.tracking.tracker import Tracker

_TRACKED, _READ = ("numbers", "slots", "rows"), ("appearance", "readings", "terrain")


class _Layout:
    """Where a step's arrays lie in its record."""

    def __init__(self, table: TrackTable, read: Tracks) -> None:
        arrays = {name: getattr(table, name) for name in _TRACKED} | {name: getattr(read, name) for name in _READ}
        self.dtype = np.dtype([(name, own.dtype, own.shape) for name, own in arrays.items() if own is not None])
        self._labels = table.labels

    def open(self, record: bytearray) -> tuple[TrackTable, Tracks]:
        """Views of it."""
        fields = np.frombuffer(record, self.dtype)
        table = TrackTable(self._labels, *(fields[name][0] for name in _TRACKED))
        read = (fields[name][0] if name in (self.dtype.names or ()) else None for name in _READ)
        return table, Tracks(*table.tracks(0)[:3], *read)

    def columns(self, record: bytearray) -> tuple[Any, ...]:
        return self.open(record)[0].columns(0)


class StepPlan:
    """Before each `run`, the caller fills in `frames`, and `previous` if there is one."""

    def __init__(
        self,
        follower: Follower,
        selection: ClassSelection | None,
        tracker: Tracker,
        reader: FrameReader | None,
        encoder: Encoder,
    ) -> None:
        self.frames, self._propose, self._judge, self._warn, self._found, health = follower
        self.previous = np.zeros_like(self.frames[-1]) if reader and reader.needs_previous else None
        table = tracker.new_table(1, self._found.rows.shape[1] - ENCODING)
        tracks = Tracks(table.slots[0], Detections(), 0)
        self._layout = _Layout(table, reader.with_room(tracks) if reader else tracks)
        self._record, self._blank = bytearray(self._layout.dtype.itemsize), bytes(self._layout.dtype.itemsize)
        self._table, tracks = self._layout.open(self._record)
        self._readings = tracks.readings
        self._overflow, self._health = memoryview(self._table.overflows.data), memoryview(health.data)
        self._select = partial(selection, self._found) if selection else None
        self._tracker: Tracker | None = None
        self._calls: list[Callable[[], Any]] = reader.calls(tracks, self.frames, self.previous) if reader else []
        if type(encoder) is VectorEncoder:
            vector = np.zeros(encoder.space.shape, np.float32)
            self._calls.append(encoder.call(tracks, vector))
            self._observation: Callable[[], np.ndarray] = vector.copy
        else:
            self._observation = lambda: encoder.encode(self.tracks())

    def run(
        self, tracker: Tracker, controls: Controls | None, info: dict[str, Any]
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """The observation, and `info` with what a wrapper adds. A snapshot may have replaced the first two."""
        if tracker is not self._tracker:
            self._tracker, self._track = tracker, tracker.call(ONLY_ENV, self._found, self._table)
        self._propose()
        if self._judge():
            self._warn()
        if self._select:
            self._select()
        self._record[:] = self._blank
        if self._track():
            tracker.track_all(ONLY_ENV, self._found, self._table)
        if controls is not None:
            controls.write(self._readings)
        for call in self._calls:
            call()
        objects, overflow = Detections._defer(self._layout, self._record[:]), self._overflow[0]
        added = {**info, "objects": objects, "objects_overflow": overflow, "objects_health": self._health[0]}
        return self._observation(), added

    def tracks(self) -> Tracks:
        """A copy of the latest step's."""
        return self._layout.open(self._record[:])[1]
