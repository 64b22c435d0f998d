"""Adds to a step's tracks what its schema wants from the frames."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ocperception.core.games import Game
from ocperception.core.readings import AXES, Readings
from ocperception.core.schema import (
    APPEARANCE,
    LOOKS,
    SCENERY_NAMES,
    STATES,
    TURNING,
    SlotSchema,
    frame_scale,
)
from ocperception.core.shrink import Shrink
from ocperception.core.tracks import Tracks
from ocperception.perception.readings import terrain
from ocperception.perception.readings.appearance import SCENERY_SIZE, read_appearance, read_scenery
from ocperception.perception.readings.camera import read_camera
from ocperception.perception.readings.gauges import probe_table, read_gauges
from ocperception.perception.readings.looks import CELLS, LOOK, read_looks
from ocperception.perception.readings.turning import read_turning


class FrameReader:
    """It keeps no state, so both twins read the same from the same boxes, and one serves many envs."""

    def __init__(self, schema: SlotSchema, spec: Game | None, whole_terrain: bool = False) -> None:
        found, chosen = spec.readings if spec else Readings(), schema.chosen_features
        # An agent may be from before a gauge got its name.
        by_name = {f"Gauge.{name}": own for own in found.gauges if own.name for name in (own.found, own.name)}
        _check_offered(tuple(name for name in chosen if name not in by_name), found, spec)
        self._size, self._whole_terrain = schema.frame_size, whole_terrain
        self._player = -1 if schema.player_slot is None else schema.player_slot
        self._stride, self._count = frame_scale(schema.frame_size), len(schema.reading_names)
        self._has_colors, self._has_scenery = not set(LOOKS).isdisjoint(chosen), schema.scenery
        self._looks = _look_table(schema, spec) if spec and {"facing", "state"} & set(chosen) else None
        self._turning = _turning_table(schema, spec) if spec and set(TURNING) & set(chosen) else None
        gauges = [by_name[name] for name in schema.reading_names if name in by_name]
        self._probes = probe_table(gauges) if gauges else None
        has_camera = "camera" in chosen
        self.needs_previous = has_camera or "spin" in chosen
        self._scrolls = [
            (
                len(gauges) + AXES.index(axis),
                axis == "y",
                np.array(scroll.lines, np.int64),
                scroll,
                np.empty(2 * scroll.reach + 1, np.int64),
            )
            for axis, scroll in (found.scrolls.items() if has_camera else ())
        ]
        first = len(gauges) + len(AXES) * has_camera
        self._terrain = slice(first, first + terrain.ENTRIES * ("terrain" in chosen))
        self._has_terrain = whole_terrain or "terrain" in chosen
        own_size = spec.schema.frame_size if spec else self._size
        factor = max(min(self._size) // min(own_size), 1)
        self._shrink = Shrink(self._size, factor) if factor > 1 else None
        fits = (self._size[0] // factor, self._size[1] // factor) == own_size
        if not fits and (gauges or self._scrolls):
            raise ValueError(f"The gauges and the camera were found in frames of {own_size}; got {self._size}.")
        self._shift_unit = schema.motion_unit / factor
        self._area = np.array(spec.playfield) * factor if spec and fits else np.array([0, 0, *self._size[::-1]])
        self._in_area = np.zeros(self._size, bool)
        self._in_area[self._area[1] : self._area[3], self._area[0] : self._area[2]] = True
        self._look, self._tally = (
            np.empty(LOOK),
            np.empty(terrain.TALLY),
        )  # Room to work in, for kernels that hold the GIL.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(state))  # Ray unpickles arrays as read-only views.

    @classmethod
    def wanted_by(cls, schema: SlotSchema, spec: Game | None, whole_terrain: bool = False) -> "FrameReader | None":
        """None if the boxes give all that the schema has."""
        is_wanted = whole_terrain or schema.reading_names or schema.has_appearance
        return cls(schema, spec, whole_terrain) if is_wanted else None

    def added_to(self, tracks: Tracks, frames: np.ndarray, previous: np.ndarray | None) -> Tracks:
        """`frames` are the step's last ones, the latest last. `previous` is the latest of the step before."""
        tracks = self.with_room(tracks)
        for call in self.calls(tracks, frames, previous):
            call()
        return tracks

    def with_room(self, tracks: Tracks) -> Tracks:
        """With zeros for all that is read."""
        has_appearance = self._has_colors or self._looks is not None or self._turning is not None
        appearance = np.zeros((len(tracks.slots), len(APPEARANCE)), np.float32) if has_appearance else None
        readings = np.zeros(self._count, np.float32) if self._count else None
        return Tracks(*tracks[:3], appearance, readings, np.zeros(self._size, bool) if self._whole_terrain else None)

    def calls(self, tracks: Tracks, frames: np.ndarray, previous: np.ndarray | None) -> list[Callable[[], Any]]:
        """They fill in that room. They see later changes to the arrays, if those are plain and need no shrinking."""
        frames, slots, stride, calls = self._plain(frames, 4), tracks.slots, self._stride, list[Callable[[], Any]]()
        frame, readings = frames[-1], np.zeros(0, np.float32) if tracks.readings is None else tracks.readings
        appearance: Any = tracks.appearance
        if self._has_colors:
            calls.append(partial(read_appearance, frame, slots, stride, appearance))
        if self._looks is not None:
            calls.append(partial(read_looks, frames, slots, stride, self._looks, self._look, appearance))
        if self._turning is not None:
            before = frame if previous is None else self._plain(previous, 3)
            calls.append(partial(read_turning, frame, before, slots, stride, self._turning, appearance))
        if self._probes is not None:
            calls.append(partial(read_gauges, self._shrunk(frame), self._probes, readings))
        if self._scrolls and previous is not None:
            now, before = self._shrunk(frame), self._shrunk(self._plain(previous, 3))
            for entry, is_vertical, lines, scroll, votes in self._scrolls:
                way = is_vertical, lines, scroll.start, scroll.end
                calls.append(partial(read_camera, now, before, *way, votes, self._shift_unit, readings[entry:]))
        if self._has_terrain:
            mask = self._in_area if tracks.terrain is None else tracks.terrain
            if tracks.terrain is not None:
                calls.append(partial(np.copyto, mask, self._in_area))
            room = self._tally, self._whole_terrain, mask, readings[self._terrain]
            calls.append(partial(terrain.read_terrain, frame, slots, self._player, stride, self._area, *room))
        if self._has_scenery:
            free, scenery = np.empty(SCENERY_SIZE, np.uint8), readings[-len(SCENERY_NAMES) :]
            calls += partial(free.fill, 1), partial(read_scenery, frame, slots, self._player, stride, free, scenery)
        return calls

    def _plain(self, frames: np.ndarray, dimensions: int) -> np.ndarray:
        """The kernels check no indices, and would be compiled again for arrays of another layout."""
        if frames.ndim != dimensions or frames.shape[-3:] != (*self._size, 3):
            raise ValueError(f"Expected {dimensions} axes that end in {(*self._size, 3)}; got {frames.shape}")
        return frames if frames.flags.carray else frames.copy()

    def _shrunk(self, frame: np.ndarray) -> np.ndarray:
        return frame if self._shrink is None else self._shrink(frame).copy()


def _check_offered(chosen: tuple[str, ...], found: Readings, spec: Game | None) -> None:
    fitted = (name for name in chosen if name in ("facing", "state", "camera", *TURNING) or name.startswith("Gauge."))
    if lacking := [name for name in fitted if name not in found.offered]:
        cause = f"training did not find for {spec.name}" if spec else "only a bundle can give"
        raise ValueError(
            f"features has {', '.join(lacking)}, which {cause}. Leave that out; on offer: {', '.join(found.offered)}."
        )


def _turning_table(schema: SlotSchema, spec: Game) -> np.ndarray:
    turning = {spec.renames.get(name, name): own for name, own in reversed(list(spec.readings.turning.items()))}
    owners = (kind.name for kind in schema.classes for _ in range(kind.capacity))
    rows = [(slot, *turning[name]) for slot, name in enumerate(owners) if name in turning]
    return np.array(rows, np.int64).reshape(-1, 5)


def _look_table(schema: SlotSchema, spec: Game) -> np.ndarray:
    """For `read_looks`. Classes that were merged are read as the first of them that has looks."""
    facing, states = (
        {spec.renames.get(name, name): looks[name] for name in reversed(list(looks)) if feature in schema.features}
        for feature, looks in (("facing", spec.readings.facing), ("state", spec.readings.states))
    )
    owners = (kind.name for kind in schema.classes for _ in range(kind.capacity))
    rows = [
        [
            slot,
            name in facing,
            *facing.get(name, [0] * CELLS),
            *[*states.get(name, ()), *[-1] * STATES][:STATES],
        ]
        for slot, name in enumerate(owners)
        if name in facing or name in states
    ]
    return np.array(rows, np.int64).reshape(-1, 2 + CELLS + STATES)
