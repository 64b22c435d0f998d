"""From a vector to what the network reads, by way of a short summary that the replay keeps."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ocperception.agents.features.egocentric import PLACE, PRESENT, EgocentricView, distances, offsets
from ocperception.agents.features.names import removed_inputs, vector_inputs
from ocperception.core.schema import (
    CAMERA_NAMES,
    GAUGE,
    MOTION_UNIT,
    POSE,
    SCENERY_NAMES,
    STATES,
    TURNING,
    SlotSchema,
    frame_scale,
)
from ocperception.kernels.compiling import kernel, reordering_kernel, subkernel
from ocperception.perception.cpu.vectors import RUN

_NEAREST = 10
"""Objects that are read one by one."""
_CROWDING = 20.0
"""Pixels by which an object counts as further for each nearer one of its class, so that pills leave room for ghosts."""
_VERTICAL_WEIGHT = 0.7
# The columns of an object in a summary. The first is its class, counted from 1; lengths are in Atari's pixels.
_X, _Y, _DX, _DY, _W, _H, _APPEARANCE, _FACING, _STATE = 1, 2, 3, 4, 5, 6, 7, 11, 12
_ANGLE, _SPIN, _TURNING_INPUTS = 13, 14, 4
_SIDEWAYS = (_X, _DX, _APPEARANCE + 3, _FACING, _ANGLE, _SPIN)
_CLASS_COLUMNS = 7
"""The count; the nearest's offset and motion; the mean offset."""
_KNOTS = np.array([-128, -64, -32, -16, -7, 0, 7, 16, 32, 64, 128], np.float32)
"""Offsets between which a tent of inputs interpolates: fine near the player, and coarse far from it."""
_PLACE_KNOTS = 22
_OWN_INPUTS = 10
_OBJECT_INPUTS = _OWN_INPUTS + 2 * len(_KNOTS) + 6
_PLAYER_INPUTS = _OWN_INPUTS + 2 * _PLACE_KNOTS + 1
_CLASS_INPUTS = 11
_POSE_INPUTS = STATES + 1
"""The facing, whether that is towards the player, and each state but the first."""


class SetBatch(NamedTuple):
    """For a batch."""

    objects: np.ndarray
    """(objects, padded inputs): those of the first state, then of the second, and so on."""
    ends: np.ndarray
    """For each state, the row after its last object."""
    overview: np.ndarray
    """The player, each class as a whole, the gauges, the camera and the terrain."""
    scenery: np.ndarray


class SetEncoder:
    """For one schema.

    Args:
        schema: With at least `present`, `x` and `y`.
        relative: Whether offsets count from the player, if a class has that role, or else from the frame's centre.
        without: Classes, slots and entries that are blanked before anything is read.
    """

    def __init__(self, schema: SlotSchema, relative: bool = True, without: Sequence[str] = ()) -> None:
        if not {"present", "x", "y"} <= set(schema.features):
            raise ValueError(f"This learner needs the features present, x and y; got {schema.features}")
        self.schema, self.relative, self.without = schema, relative, tuple(without)
        self._kept = ~removed_inputs(schema, vector_inputs(schema), without)
        if not self._kept.any():
            raise ValueError(f"Without {', '.join(without)}, the agent would see nothing. Leave out less.")
        self._has_player, zoom = relative and schema.player_slot is not None, frame_scale(schema.frame_size)
        self._view = EgocentricView(schema, relative, zoom=zoom)
        capacities = [kind.capacity for kind in self._view.classes]
        self._kinds, self._classes = np.repeat(np.arange(len(capacities)), capacities), len(capacities)
        self._nearest = int(np.clip(sum(capacities) - self._has_player, 1, _NEAREST))
        self._size = np.array(schema.frame_size[::-1], np.float32) / zoom
        has_pose = not set(POSE).isdisjoint(schema.features)
        self._columns, pose = (_STATE + 1, _POSE_INPUTS) if has_pose else (_FACING, 0)
        if not set(TURNING).isdisjoint(schema.features):
            self._columns, pose = _SPIN + 1, _POSE_INPUTS + _TURNING_INPUTS
        readings, scenery = len(schema.reading_names), len(SCENERY_NAMES) * schema.scenery
        self._readings_at = (1 + self._nearest) * self._columns + self._classes * _CLASS_COLUMNS
        self._camera = self._readings_at + np.flatnonzero([name in CAMERA_NAMES for name in schema.reading_names])
        self.summary_size = self._readings_at + readings
        of_overview = _PLAYER_INPUTS + self._classes * _CLASS_INPUTS + pose + readings - scenery
        self.input_sizes = _OBJECT_INPUTS + self._classes + pose, of_overview, scenery

    def visible(self, vectors: np.ndarray) -> np.ndarray:
        """A float32 copy, with zeros for what is left out."""
        return np.multiply(vectors, self._kept, dtype=np.float32, order="C")

    def summarize(self, vectors: np.ndarray) -> np.ndarray:
        """(batch, `summary_size`) from (batch, entries)."""
        vectors, summaries = self.visible(vectors), np.zeros((len(vectors), self.summary_size), np.float32)
        summaries[:, self._readings_at :] = vectors[:, self.schema.slot_entries :]
        if len(self._camera):  # Like an object's motion, in which single pixels count.
            pixels = summaries[:, self._camera] * MOTION_UNIT
            summaries[:, self._camera] = 2 * pixels / (3 + np.abs(pixels))
        summaries[:, PLACE], tables = self._size / 2, self._view.table(vectors)
        if self._has_player:
            np.copyto(summaries[:, : self._columns], tables[:, 0, : self._columns], where=tables[:, :1, PRESENT] != 0)
            tables[:, 0, PRESENT] = 0
        tables[..., PLACE] = offsets(tables, summaries[:, PLACE])
        ranks = distances(tables[..., PLACE], tables[..., PRESENT] > 0, _VERTICAL_WEIGHT)
        _summarize(tables, ranks, self._kinds, self._nearest, self._columns, summaries)
        return summaries

    def inputs(self, summaries: np.ndarray, shifts: np.ndarray | None = None) -> SetBatch:
        """`shifts` (batch, 2) moves all objects but the player."""
        shifts = np.zeros((len(summaries), 2), np.float32) if shifts is None else shifts
        layout = self._nearest, self._columns, self._classes, self._size
        return SetBatch(*_expand(summaries, shifts, *layout, *self.input_sizes))

    def mirrored_inputs(self, summaries: np.ndarray, shifts: np.ndarray, count: int) -> SetBatch:
        """The first `count` have left and right swapped, and say so, since few games are wholly symmetric."""
        order, signs = self._mirror
        flipped = summaries[:count].take(order, axis=1) * signs
        flipped[:, _X] += self._size[0]
        batch = self.inputs(np.concatenate([flipped, summaries[count:]]), shifts)
        batch.overview[:count, _PLAYER_INPUTS - 1] -= 1  # Its presence, which the player's other inputs tell too.
        return batch

    @cached_property
    def _mirror(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each entry of a mirrored summary comes from, and its sign."""
        order, signs = np.arange(self.summary_size), np.ones(self.summary_size, np.float32)
        objects, classes, _ = np.split(signs, [(1 + self._nearest) * self._columns, self._readings_at])
        objects.reshape(-1, self._columns)[:, [own for own in _SIDEWAYS if own < self._columns]] = -1
        classes.reshape(-1, _CLASS_COLUMNS)[:, [_X, _DX, 5]] = -1
        signs[self._camera[:1]] = -1
        names = self.schema.reading_names
        for index, name in enumerate(names):
            if not name.startswith(GAUGE):
                order[self._readings_at + index] = self._readings_at + names.index(_other_side(name, "left", "right"))
        return order, signs


def mirrored_actions(names: Sequence[str]) -> np.ndarray | None:
    """Each action's mirror image. None unless their names tell it."""
    images = [_other_side(name, "LEFT", "RIGHT") for name in names]
    return np.array([*map(names.index, images)]) if images != list(names) and set(images) == set(names) else None


def _other_side(name: str, left: str, right: str) -> str:
    return name.replace(left, right) if left in name else name.replace(right, left)


@kernel
def _summarize(
    tables: np.ndarray, distances: np.ndarray, kinds: np.ndarray, nearest: int, columns: int, summaries: np.ndarray
) -> None:
    """A summary holds the player, the nearest objects, each class, and the readings. This fills the middle two."""
    classes_at = (1 + nearest) * columns
    for index in range(len(tables)):
        table, ranks, summary = tables[index], distances[index], summaries[index]
        order = np.argsort(ranks)
        for slot in order[: np.isfinite(ranks).sum()]:
            own = summary[classes_at + kinds[slot] * _CLASS_COLUMNS :]
            ranks[slot] += _CROWDING * own[0]
            for column in range(_X, _X if own[0] else _W):
                own[column] = table[slot, column]
            own[0] += 1
            own[5] += (table[slot, _X] - own[5]) / own[0]
            own[6] += (table[slot, _Y] - own[6]) / own[0]
        for place, slot in enumerate(np.argsort(ranks)[:nearest]):
            for column in range(columns if np.isfinite(ranks[slot]) else 0):
                summary[(1 + place) * columns + column] = table[slot, column] if column else kinds[slot] + 1


@subkernel
def _squash(value: float, scale: float) -> float:
    return value / (scale + abs(value))


@subkernel
def _own_inputs(row: np.ndarray, x: float, y: float, size: np.ndarray, out: np.ndarray) -> None:
    out[0], out[1] = 2 * x / size[0] - 1, 2 * y / size[1] - 1
    out[2], out[3] = 2 * _squash(row[_DX], 3.0), 2 * _squash(row[_DY], 3.0)
    out[4], out[5] = 2 * _squash(row[_W], 8.0) - 1, 2 * _squash(row[_H], 10.0) - 1
    for channel in range(3):
        out[6 + channel] = row[_APPEARANCE + channel]
    out[9] = 2 * _squash(row[_APPEARANCE + 3], 0.2)


@subkernel
def _pose_inputs(row: np.ndarray, offset: float, columns: int, out: np.ndarray) -> None:
    out[0], out[1] = row[_FACING], -row[_FACING] * _squash(offset, 6.0)
    for state in range(1, STATES):
        out[1 + state] = round(row[_STATE]) == state
    if columns > _ANGLE:
        angle, rest = row[_ANGLE], out[_POSE_INPUTS:]
        rest[0], rest[1], rest[2], rest[3] = np.sin(angle), np.cos(angle), _squash(angle, 0.1), _squash(row[_SPIN], 0.2)


@subkernel
def _tent(offset: float, out: np.ndarray) -> None:
    knot = 0
    while knot < len(_KNOTS) - 2 and offset > _KNOTS[knot + 1]:
        knot += 1
    out[knot + 1] = min(max((offset - _KNOTS[knot]) / (_KNOTS[knot + 1] - _KNOTS[knot]), 0), 1)
    out[knot] = 1 - out[knot + 1]


@reordering_kernel
def _expand(
    summaries: np.ndarray,
    shifts: np.ndarray,
    nearest: int,
    columns: int,
    classes: int,
    size: np.ndarray,
    of_object: int,
    of_overview: int,
    of_scenery: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    classes_at, count, listed = (1 + nearest) * columns, len(summaries), 0
    objects, ends = np.zeros((count * nearest, of_object + -of_object % RUN), np.float32), np.zeros(count, np.int64)
    overviews, sceneries = np.zeros((count, of_overview), np.float32), np.zeros((count, of_scenery), np.float32)
    has_pose, pose_at = columns > _FACING, _PLAYER_INPUTS + classes * _CLASS_INPUTS
    readings_at = classes_at + classes * _CLASS_COLUMNS
    plain = of_overview - pose_at - (of_object - _OBJECT_INPUTS - classes)
    for index in range(len(summaries)):
        summary, overview, right, down = summaries[index], overviews[index], shifts[index, 0], shifts[index, 1]
        if summary[0]:
            _own_inputs(summary, summary[_X], summary[_Y], size, overview)
            overview[_PLAYER_INPUTS - 1] = 1
            if has_pose:
                _pose_inputs(summary, 0.0, columns, overview[pose_at:])
            for axis in range(2):
                place = min(max(summary[_X + axis] / size[axis], 0), 0.999) * (_PLACE_KNOTS - 1)
                at = _OWN_INPUTS + axis * _PLACE_KNOTS + int(place)
                overview[at], overview[at + 1] = 1 - place % 1, place % 1
        for rank in range(nearest):
            row, out = summary[(1 + rank) * columns :], objects[listed]
            if row[0]:
                listed += 1
                x, y = row[_X] + right, row[_Y] + down
                _own_inputs(row, x + summary[_X], y + summary[_Y], size, out)
                _tent(x, out[_OWN_INPUTS:])
                _tent(y, out[_OWN_INPUTS + len(_KNOTS) :])
                rest = out[_OWN_INPUTS + 2 * len(_KNOTS) :]
                rest[0], rest[1], rest[2], rest[3] = _squash(x, 6.0), _squash(y, 6.0), x / 64, y / 64
                rest[4] = 2 * _squash(abs(x) + abs(y), 24.0) - 1
                closing = x * (summary[_DX] - row[_DX]) + y * (summary[_DY] - row[_DY])
                rest[5] = 2 * _squash(closing / (abs(x) + abs(y) + 1), 3.0)
                out[_OBJECT_INPUTS + int(row[0]) - 1] = 1
                if has_pose:
                    _pose_inputs(row, x, columns, out[_OBJECT_INPUTS + classes :])
        ends[index] = listed
        for kind in range(classes):
            row, out = summary[classes_at + kind * _CLASS_COLUMNS :], overview[_PLAYER_INPUTS + kind * _CLASS_INPUTS :]
            if row[0]:
                x, y = row[_X] + right, row[_Y] + down
                out[0], out[1], out[2] = np.log2(1 + row[0]) / 2, _squash(x, 6.0), _squash(y, 6.0)
                out[3], out[4], out[5], out[6] = x / 64, y / 64, row[5] / 96, row[6] / 96
                out[7], out[8] = _squash(row[_DX], 3.0), _squash(row[_DY], 3.0)
                out[9], out[10] = 1 - abs(_squash(x, 12.0)), 1 - abs(_squash(y, 12.0))
        for entry in range(plain):
            overview[of_overview - plain + entry] = summary[readings_at + entry]
        # Only contrast is read, so that a level in other colours stays a little familiar.
        cells, scenery = sceneries.shape[1] // 3, summary[readings_at + plain :]
        for channel in range(3 if cells else 0):
            mean = np.float32(0)
            for cell in range(cells):
                mean += scenery[3 * cell + channel] / cells
            for cell in range(cells):
                sceneries[index, 3 * cell + channel] = 3 * (scenery[3 * cell + channel] - mean)
    return objects[:listed], ends, overviews, sceneries
