"""Terrain is what is neither the ground, nor an object, nor a speck. The ground is the colour behind the objects."""

import numpy as np

from ocperception.kernels.colors import color_at
from ocperception.kernels.compiling import step_kernel, subkernel
from ocperception.perception.readings.pixels import CELL_HEIGHT, CELL_WIDTH, box_of

GRID = 5
ENTRIES = 4 + GRID * GRID
TALLY = 16, 4
"""Room to count colours in. Each has a row: itself, its votes, and its pixels in a box and around that."""
_SPECK = 4
"""The longest side of a pill."""
_VOTERS, _PLAYER_VOTES, _AREA_VOTES, _AREA_SAMPLES = 8, 2.0, 1.0, 9


@subkernel
def _row_of(tally: np.ndarray, color: int) -> int:
    """The last row takes the colours for which there is no room."""
    for row in range(len(tally) - 1):
        if tally[row, 0] == color or tally[row, 0] < 0:
            tally[row, 0] = color
            return row
    return len(tally) - 1


@subkernel
def _vote(frame: np.ndarray, slots: np.ndarray, slot: int, stride: int, votes: float, tally: np.ndarray) -> None:
    """For colours on both sides of a box's outline. A wall is only outside it, and the sprite only inside."""
    height, width, _ = frame.shape
    for side in range(2):
        x0, y0, x1, y1 = box_of(slots, slot, 2 * side * stride, height, width)
        if x0 == x1 or y0 == y1:
            return
        for step in range(5):
            row, column = y0 + (y1 - 1 - y0) * step // 4, x0 + (x1 - 1 - x0) * step // 4
            for y, x in ((row, x0), (row, x1 - 1), (y0, column), (y1 - 1, column)):
                tally[_row_of(tally, color_at(frame, y, x)), 2 + side] += 1
    for row in range(len(tally)):
        tally[row, 1] += votes * min(2 * tally[row, 2], tally[row, 3]) / 20
        tally[row, 2] = tally[row, 3] = 0


@subkernel
def _ground(frame: np.ndarray, slots: np.ndarray, player: int, stride: int, area: np.ndarray, tally: np.ndarray) -> int:
    for row in range(len(tally)):
        tally[row, 0], tally[row, 1], tally[row, 2], tally[row, 3] = -1, 0, 0, 0
    if player >= 0 and slots[player, 0]:
        _vote(frame, slots, player, stride, _PLAYER_VOTES, tally)
    for down in range(_AREA_SAMPLES):
        for across in range(_AREA_SAMPLES):
            row = area[1] + (area[3] - area[1]) * (2 * down + 1) // (2 * _AREA_SAMPLES)
            column = area[0] + (area[2] - area[0]) * (2 * across + 1) // (2 * _AREA_SAMPLES)
            tally[_row_of(tally, color_at(frame, row, column)), 1] += _AREA_VOTES / _AREA_SAMPLES**2
    voters = 0
    for slot in range(len(slots)):
        if slots[slot, 0] and slot != player and voters < _VOTERS:
            _vote(frame, slots, slot, stride, 1.0, tally)
            voters += 1
    best = 0
    for row in range(len(tally) - 1):
        if tally[row, 1] > tally[best, 1]:
            best = row
    return int(tally[best, 0])


@subkernel
def _is_long(frame: np.ndarray, row: int, column: int, stride: int, ground: int) -> bool:
    """Whether what is not ground runs on for more than a speck, across or down."""
    height, width, _ = frame.shape
    for down, across in ((0, stride), (stride, 0)):
        length = 1
        for way in (1, -1):
            y, x = row + way * down, column + way * across
            while 0 <= y < height and 0 <= x < width and color_at(frame, y, x) != ground:
                y, x, length = y + way * down, x + way * across, length + 1
                if length > _SPECK:
                    return True
    return False


@step_kernel
def read_terrain(
    frame: np.ndarray,
    slots: np.ndarray,
    player: int,
    stride: int,
    area: np.ndarray,
    tally: np.ndarray,
    is_whole: bool,
    mask: np.ndarray,
    readings: np.ndarray,
) -> None:
    """Fill `readings`, if any. `mask` comes true within `area`, and leaves so, or as terrain if `is_whole`."""
    height, width, _ = frame.shape
    ground = _ground(frame, slots, player, stride, area, tally)
    _mark_boxes(slots, stride, area, False, mask)
    if len(readings) and player >= 0 and slots[player, 0]:
        _read_rays(frame, slots, player, stride, area, ground, mask, readings)
        _read_grid(frame, round(slots[player, 1]), round(slots[player, 2]), stride, ground, mask, readings)
    if not is_whole:
        _mark_boxes(slots, stride, area, True, mask)
    for row in range(height if is_whole else 0):
        run = 0
        for column in range(width):
            run = run + 1 if color_at(frame, row, column) != ground else 0
            if mask[row, column] and run <= _SPECK * stride:
                mask[row, column] = run > 0 and _is_long(frame, row, column, stride, ground)


@subkernel
def _mark_boxes(slots: np.ndarray, stride: int, area: np.ndarray, mark: bool, mask: np.ndarray) -> None:
    """With `mark`, only within `area`."""
    for slot in range(len(slots)):
        if slots[slot, 0]:
            x0, y0, x1, y1 = box_of(slots, slot, stride, len(mask), mask.shape[1])
            if mark:
                x0, y0, x1, y1 = max(x0, area[0]), max(y0, area[1]), min(x1, area[2]), min(y1, area[3])
            for row in range(y0, y1):
                for column in range(x0, x1):
                    mask[np.uint64(row), np.uint64(column)] = mark


@subkernel
def _read_rays(
    frame: np.ndarray,
    slots: np.ndarray,
    player: int,
    stride: int,
    area: np.ndarray,
    ground: int,
    mask: np.ndarray,
    readings: np.ndarray,
) -> None:
    """The way to terrain or to the area's edge. Three rays go side by side, since one may pass between rungs."""
    height, width, _ = frame.shape
    x0, y0, x1, y1 = box_of(slots, player, stride, height, width)
    for way in range(4 if x0 < x1 and y0 < y1 else 0):
        step = stride if way % 2 else -stride
        start = (x0 - 1, x1, y0 - 1, y1)[way]
        free = max((x0 - area[0], area[2] - x1, y0 - area[1], area[3] - y1)[way], 0)
        for ray in range(3, 8, 2):
            y, x = (y0 + (y1 - y0) * ray // 10, start) if way < 2 else (start, x0 + (x1 - x0) * ray // 10)
            for distance in range(0, free, stride):
                if color_at(frame, y, x) != ground and mask[y, x] and _is_long(frame, y, x, stride, ground):
                    free = distance
                    break
                y, x = (y, x + step) if way < 2 else (y + step, x)
        readings[way] = free / (width if way < 2 else height)


@subkernel
def _read_grid(
    frame: np.ndarray, x: int, y: int, stride: int, ground: int, mask: np.ndarray, readings: np.ndarray
) -> None:
    """Each cell's share of terrain, from every other pixel, as on a chessboard."""
    height, width, _ = frame.shape
    for cell in range(GRID * GRID):
        top = y + (2 * (cell // GRID) - GRID) * CELL_HEIGHT * stride // 2
        left = x + (2 * (cell % GRID) - GRID) * CELL_WIDTH * stride // 2
        count = 0
        for line in range(CELL_HEIGHT):
            row, known = top + line * stride, False
            for place in range(line % 2, CELL_WIDTH if 0 <= row < height else 0, 2):
                column = left + place * stride
                is_other = 0 <= column < width and color_at(frame, row, column) != ground and mask[row, column]
                known = is_other and (known or _is_long(frame, row, column, stride, ground))
                count += known
        readings[4 + cell] = 2 * count / (CELL_HEIGHT * CELL_WIDTH)
