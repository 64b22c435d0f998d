"""Follows objects from step to step, and puts them in slots."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.schema import FEATURES, SlotSchema, frame_scale
from ocperception.core.tracks import Tracks
from ocperception.perception import tables
from ocperception.perception.tables import ObjectTable
from ocperception.perception.tracking.association import (
    behaviour,
    dormancy,
)
from ocperception.perception.tracking.order import slot_homes
from ocperception.perception.tracking.state import (
    COLUMNS,
    NOBODY,
    EnvTracks,
    Step,
)
from ocperception.perception.tracking.step import TrackedEnvs, track_envs
from ocperception.perception.tracking.track_table import TrackTable


class Tracker:
    """The only state between a source of objects and the observation. `copy.deepcopy` takes a snapshot."""

    def __init__(self, schema: SlotSchema, envs: int = 1) -> None:
        capacities = [kind.capacity for kind in schema.classes]
        self._names = tuple(schema.class_names)
        self._kinds = {name: kind for kind, name in enumerate(self._names)}
        slot_classes, count = np.repeat(np.arange(len(capacities)), capacities), sum(capacities)
        self._slot_labels = np.array(self._names)[slot_classes]
        step = Step(
            row_classes=slot_classes,
            behaviours=np.repeat([behaviour(kind) for kind in schema.classes], capacities),
            patience=np.repeat([(kind.hold, dormancy(kind)) for kind in schema.classes], capacities, axis=0),
            player=NOBODY if schema.player_slot is None else schema.player_slot,
            homes=slot_homes(schema),
            scale=frame_scale(schema.frame_size),
            **{name: np.zeros(count) for name in ("owners", "cheapest", "costs", "by_class", "slot_rows")},
            **{name: np.zeros((3, count)) for name in ("free_objects", "free_homes")},
            **_room_for_objects(count, 0),
        )
        empty = np.zeros((count, 0))
        tracks = [
            EnvTracks(table=np.zeros((count, COLUMNS)), ids=np.zeros(count), encodings=empty, mean_encodings=empty)
            for _ in range(envs)
        ]
        self._envs, self._encoding = TrackedEnvs(step=step, tracks=tuple(tracks)), 0

    def reset(self, env: int = 0) -> None:
        tracks = self._envs.tracks[env]
        tracks.table[:] = tracks.encodings[:] = tracks.mean_encodings[:] = tracks.next_id = 0
        self._encoding *= len(self._envs.tracks) > 1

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
        return self.track_all(tables.ONLY_ENV, table).tracks(0)

    def track_all(self, envs: np.ndarray, found: ObjectTable, out: TrackTable | None = None) -> TrackTable:
        """Take a step's objects in each of `envs`. Their kinds follow the schema."""
        state, encoding = self._envs, found.rows.shape[1] - tables.ENCODING
        if encoding and encoding != self._encoding:
            self._encoding = encoding
            for tracks in state.tracks:
                tracks.encodings, tracks.mean_encodings = np.zeros((2, len(tracks.table), encoding), np.float32)
        out = out or self.new_table(len(envs), self._encoding)
        while most := self.call(envs, found, out)():
            for name, array in _room_for_objects(2 * most, encoding).items():
                setattr(state.step, name, array)
        return out

    def new_table(self, envs: int, encoding: int) -> TrackTable:
        count = len(self._slot_labels)
        numbers, slots = np.zeros((envs, count + 1, 2), np.int64), np.zeros((envs, count, len(FEATURES)), np.float32)
        return TrackTable(
            self._slot_labels, numbers, slots, np.empty((envs, count, tables.KIND + encoding), np.float32)
        )

    def call(self, envs: np.ndarray, found: ObjectTable, out: TrackTable) -> Callable[[], int]:
        """It fills in a blank `out` and gives 0, unless it leaves the step to `track_all` for lack of room."""
        return partial(track_envs, self._envs.address, envs, found.rows, found.spans, out.slots, out.rows, out.numbers)


def _room_for_objects(count: int, encoding: int) -> dict[str, np.ndarray]:
    names = ("xs", "ys", "classes", "scores", "source_ids", "states", "distances")
    return {"unit_encodings": np.zeros((count, encoding))} | {name: np.zeros(count) for name in names}
