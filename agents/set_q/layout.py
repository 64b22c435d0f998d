"""The layouts of a summary and of the network's inputs, and the loops that fill them."""

import numpy as np

from ocperception.core.schema import STATES
from ocperception.kernels.compiling import kernel, reordering_kernel, subkernel
from ocperception.perception.cpu.vectors import RUN

_CROWDING = 20.0
"""Pixels by which an object counts as further for each nearer one of its class, so that pills leave room for ghosts."""
_UNLIKE_CROWDING = 3.0
"""In its place, if the nearer one looks different. A class takes in things that the detector never saw."""
_ALIKE = 0.4
"""The most by which colours, and sizes as shares, differ in sum."""
# The columns of an object in a summary. The first is its class, counted from 1; lengths are in Atari's pixels.
X, Y, DX, DY, W, H, APPEARANCE, FACING, STATE = 1, 2, 3, 4, 5, 6, 7, 11, 12
_ANGLE, SPIN, TURNING_INPUTS = 13, 14, 4
CLASS_COLUMNS = 7
"""The count; the nearest's offset and motion; the mean offset."""
_KNOTS = np.array([-128, -64, -32, -16, -7, 0, 7, 16, 32, 64, 128], np.float32)
"""Offsets between which a tent of inputs interpolates: fine near the player, and coarse far from it."""
_PLACE_KNOTS = 22
_GRID_COLUMNS, _GRID_ROWS = 14, 16
GRID_INPUTS = _GRID_COLUMNS * _GRID_ROWS
_OWN_INPUTS = 10
OBJECT_INPUTS = _OWN_INPUTS + 2 * len(_KNOTS) + 6
PLAYER_INPUTS = _OWN_INPUTS + 2 * _PLACE_KNOTS + 1
CLASS_INPUTS = 11
NEIGHBOUR_INPUTS = 6
POSE_INPUTS = STATES + 1
"""The facing, whether that is towards the player, and each state but the first."""


@kernel
def summarize(
    tables: np.ndarray,
    distances: np.ndarray,
    kinds: np.ndarray,
    nearest: int,
    columns: int,
    by_looks: bool,
    summaries: np.ndarray,
) -> None:
    """A summary holds the player, the nearest objects, each class, and the readings. This fills the middle two."""
    classes_at = (1 + nearest) * columns
    for index in range(len(tables)):
        table, ranks, summary = tables[index], distances[index], summaries[index]
        order, looks = np.argsort(ranks), 0
        firsts, counts = np.empty_like(order), np.zeros(len(order))
        for slot in order[: np.isfinite(ranks).sum()]:
            own = summary[classes_at + kinds[slot] * CLASS_COLUMNS :]
            if by_looks:
                firsts[looks], look = slot, 0
                while kinds[firsts[look]] != kinds[slot] or _difference(table[firsts[look]], table[slot]) >= _ALIKE:
                    look += 1
                ranks[slot] += _CROWDING * counts[look] + _UNLIKE_CROWDING * own[0]
                looks, counts[look] = max(looks, look + 1), counts[look] + 1
            else:
                ranks[slot] += _CROWDING * own[0]
            for column in range(X, X if own[0] else W):
                own[column] = table[slot, column]
            own[0] += 1
            own[5] += (table[slot, X] - own[5]) / own[0]
            own[6] += (table[slot, Y] - own[6]) / own[0]
        for place, slot in enumerate(np.argsort(ranks)[:nearest]):
            for column in range(columns if np.isfinite(ranks[slot]) else 0):
                summary[(1 + place) * columns + column] = table[slot, column] if column else kinds[slot] + 1


@subkernel
def _difference(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for column in range(W, APPEARANCE + 3):
        total += abs(one[column] - other[column]) / (one[column] + other[column] + 2 if column < APPEARANCE else 1)
    return total


@subkernel
def _squash(value: float, scale: float) -> float:
    return value / (scale + abs(value))


@subkernel
def _own_inputs(row: np.ndarray, x: float, y: float, size: np.ndarray, by_looks: bool, out: np.ndarray) -> None:
    out[0], out[1] = 2 * x / size[0] - 1, 2 * y / size[1] - 1
    out[2], out[3] = 2 * _squash(row[DX], 3.0), 2 * _squash(row[DY], 3.0)
    out[4], out[5] = 2 * _squash(row[W], 8.0) - 1, 2 * _squash(row[H], 10.0) - 1
    for channel in range(3):
        out[6 + channel] = row[APPEARANCE + channel]
    out[9] = 2 * _squash(row[APPEARANCE + 3], 0.2)
    if by_looks:  # Hue apart from brightness, and all as strong as an object's class.
        red, green, blue = out[6], out[7], out[8]
        out[6], out[7], out[8] = 4 * (red - green), 2 * (red + green) - 4 * blue, 1.3 * (red + green + blue) - 2
        out[4], out[5] = 3 * out[4], 3 * out[5]


@subkernel
def _grid_inputs(across: float, down: float, out: np.ndarray) -> None:
    """The four nearest points share the place, so that each junction of a maze can have its own values."""
    x, y = min(max(across, 0), 0.999) * (_GRID_COLUMNS - 1), min(max(down, 0), 0.999) * (_GRID_ROWS - 1)
    for column in range(int(x), int(x) + 2):
        for row in range(int(y), int(y) + 2):
            out[column * _GRID_ROWS + row] = 2 * (1 - abs(x - column)) * (1 - abs(y - row))


@subkernel
def _pose_inputs(row: np.ndarray, offset: float, columns: int, out: np.ndarray) -> None:
    out[0], out[1] = row[FACING], -row[FACING] * _squash(offset, 6.0)
    for state in range(1, STATES):
        out[1 + state] = round(row[STATE]) == state
    if columns > _ANGLE:
        angle, rest = row[_ANGLE], out[POSE_INPUTS:]
        rest[0], rest[1], rest[2], rest[3] = np.sin(angle), np.cos(angle), _squash(angle, 0.1), _squash(row[SPIN], 0.2)


@subkernel
def _neighbour_inputs(summary: np.ndarray, own: int, end: int, columns: int, out: np.ndarray) -> None:
    """`own` and `end` are places in the summary."""
    least, nearest = np.float32(np.inf), 0
    for other in range(columns, end, columns):
        distance = abs(summary[other + X] - summary[own + X]) + abs(summary[other + Y] - summary[own + Y])
        if summary[other] and summary[other] != summary[own] and distance < least:
            least, nearest = distance, other
    if nearest:
        x, y = summary[nearest + X] - summary[own + X], summary[nearest + Y] - summary[own + Y]
        closing = x * (summary[own + DX] - summary[nearest + DX]) + y * (summary[own + DY] - summary[nearest + DY])
        out[0], out[1], out[2] = _squash(x, 6.0), _squash(y, 6.0), 2 * _squash(closing / (least + 1), 3.0)
        out[3], out[4], out[5] = 12 / (6 + abs(x)), 12 / (6 + abs(y)), 24 / (12 + least)


@subkernel
def _tent(offset: float, out: np.ndarray) -> None:
    knot = 0
    while knot < len(_KNOTS) - 2 and offset > _KNOTS[knot + 1]:
        knot += 1
    out[knot + 1] = min(max((offset - _KNOTS[knot]) / (_KNOTS[knot + 1] - _KNOTS[knot]), 0), 1)
    out[knot] = 1 - out[knot + 1]


@reordering_kernel
def expand(
    summaries: np.ndarray,
    shifts: np.ndarray,
    nearest: int,
    columns: int,
    classes: int,
    size: np.ndarray,
    by_looks: bool,
    grid: int,
    neighbours: int,
    of_object: int,
    of_overview: int,
    of_scenery: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    classes_at, count, listed = (1 + nearest) * columns, len(summaries), 0
    objects, ends = np.zeros((count * nearest, of_object + -of_object % RUN), np.float32), np.zeros(count, np.int64)
    overviews, sceneries = np.zeros((count, of_overview), np.float32), np.zeros((count, of_scenery), np.float32)
    has_pose, pose_at = columns > FACING, PLAYER_INPUTS + classes * CLASS_INPUTS
    readings_at = classes_at + classes * CLASS_COLUMNS
    neighbours_at = of_object - neighbours
    plain = of_overview - grid - pose_at - (neighbours_at - OBJECT_INPUTS - classes)
    for index in range(len(summaries)):
        summary, overview, right, down = summaries[index], overviews[index], shifts[index, 0], shifts[index, 1]
        if summary[0]:
            _own_inputs(summary, summary[X], summary[Y], size, by_looks, overview)
            if grid:
                _grid_inputs(summary[X] / size[0], summary[Y] / size[1], overview[-grid:])
            overview[PLAYER_INPUTS - 1] = 1
            if has_pose:
                _pose_inputs(summary, 0.0, columns, overview[pose_at:])
            for axis in range(2):
                place = min(max(summary[X + axis] / size[axis], 0), 0.999) * (_PLACE_KNOTS - 1)
                at = _OWN_INPUTS + axis * _PLACE_KNOTS + int(place)
                overview[at], overview[at + 1] = 1 - place % 1, place % 1
        for rank in range(nearest):
            row, out = summary[(1 + rank) * columns :], objects[listed]
            if row[0]:
                listed += 1
                x, y = row[X] + right, row[Y] + down
                _own_inputs(row, x + summary[X], y + summary[Y], size, by_looks, out)
                _tent(x, out[_OWN_INPUTS:])
                _tent(y, out[_OWN_INPUTS + len(_KNOTS) :])
                rest = out[_OWN_INPUTS + 2 * len(_KNOTS) :]
                rest[0], rest[1], rest[2], rest[3] = _squash(x, 6.0), _squash(y, 6.0), x / 64, y / 64
                rest[4] = 2 * _squash(abs(x) + abs(y), 24.0) - 1
                closing = x * (summary[DX] - row[DX]) + y * (summary[DY] - row[DY])
                rest[5] = 2 * _squash(closing / (abs(x) + abs(y) + 1), 3.0)
                out[OBJECT_INPUTS + int(row[0]) - 1] = 1
                if has_pose:
                    _pose_inputs(row, x, columns, out[OBJECT_INPUTS + classes :])
                if neighbours:
                    _neighbour_inputs(summary, (1 + rank) * columns, classes_at, columns, out[neighbours_at:])
        ends[index] = listed
        for kind in range(classes):
            row, out = summary[classes_at + kind * CLASS_COLUMNS :], overview[PLAYER_INPUTS + kind * CLASS_INPUTS :]
            if row[0]:
                x, y = row[X] + right, row[Y] + down
                out[0], out[1], out[2] = np.log2(1 + row[0]) / 2, _squash(x, 6.0), _squash(y, 6.0)
                out[3], out[4], out[5], out[6] = x / 64, y / 64, row[5] / 96, row[6] / 96
                out[7], out[8] = _squash(row[DX], 3.0), _squash(row[DY], 3.0)
                out[9], out[10] = 1 - abs(_squash(x, 12.0)), 1 - abs(_squash(y, 12.0))
        for entry in range(plain):
            overview[of_overview - grid - plain + entry] = summary[readings_at + entry]
        # Only contrast is read, so that a level in other colours stays a little familiar.
        cells, scenery = sceneries.shape[1] // 3, summary[readings_at + plain :]
        for channel in range(3 if cells else 0):
            mean = np.float32(0)
            for cell in range(cells):
                mean += scenery[3 * cell + channel] / cells
            for cell in range(cells):
                sceneries[index, 3 * cell + channel] = 3 * (scenery[3 * cell + channel] - mean)
    return objects[:listed], ends, overviews, sceneries
