"""Which way a sprite faces, and which of its class's looks it has."""

import numpy as np

from ocperception.core.readings import FACING_COLUMNS, FACING_ROWS
from ocperception.kernels.colors import color_at
from ocperception.kernels.compiling import step_kernel, subkernel
from ocperception.perception.readings.pixels import box_of

CELLS = FACING_ROWS * FACING_COLUMNS
LOOK = CELLS + 3
"""Entries: the silhouette less its mirror image, then the mean red, green and blue."""
_MARGIN = 2
"""By which a box may miss its sprite."""
_SPREADS = 3.5
"""The width of a solid block, in standard deviations."""
_MAIN_SHARE = 0.4
"""From which one colour's pixels are the silhouette. That leaves out a neighbour who reaches into the box."""
_ANY = -1
Box = tuple[int, int, int, int]


@subkernel
def _beyond(first: int, end: int, size: int) -> tuple[int, int]:
    """The lines on both sides of a range. At the frame's edge, one serves twice."""
    return first - 1 if first else min(end, size - 1), end if end < size else max(first - 1, 0)


@subkernel
def _fill_shape(frame: np.ndarray, box: Box, stride: int, main: int, least: float, look: np.ndarray) -> bool:
    """From the sprite's pixels of the colour `main`, unless there are fewer than `least`."""
    x0, y0, x1, y1 = box
    (left, right), (above, below) = _beyond(x0, x1, frame.shape[1]), _beyond(y0, y1, len(frame))
    top, bottom, count, places, squares, mirror, down, across = y1, y0, 0, 0, 0, 0, 0.0, 0.0
    for is_measured in (False, True):
        for row in range(top if is_measured else y0, bottom + 1 if is_measured else y1, stride):
            on_left, on_right = color_at(frame, row, left), color_at(frame, row, right)
            band = int((row + stride / 2 - top) * down) * FACING_COLUMNS
            for column in range(x0, x1, stride):
                color, offset = color_at(frame, row, column), 2 * column - mirror
                if (color != main) & (main != _ANY) | (color == on_left) | (color == on_right):
                    continue
                if (color == color_at(frame, above, column)) | (color == color_at(frame, below, column)):
                    continue
                if is_measured:
                    look[band + min(int(abs(offset) * across), FACING_COLUMNS - 1)] += np.sign(offset)
                else:
                    top, bottom = min(top, row), row
                    count, places, squares = count + 1, places + column, squares + column * column
        if count < least:
            return False
        # The mirror stands at the centre of mass, which a few stray pixels hardly move.
        mirror, spread = round(2 * places / count), np.sqrt(max(squares / count - (places / count) ** 2, 0))
        down, across = FACING_ROWS / (bottom + stride - top), FACING_COLUMNS / (_SPREADS * spread + stride)
    return True


@subkernel
def describe(frame: np.ndarray, slots: np.ndarray, slot: int, stride: int, has_shape: bool, look: np.ndarray) -> int:
    """Fill `look`, and count the sprite's pixels: those whose colour does not go on beyond its box."""
    height, width, _ = frame.shape
    box = box_of(slots, slot, _MARGIN * stride, height, width)
    x0, y0, x1, y1 = box
    for entry in range(LOOK):
        look[entry] = 0
    (left, right), (above, below) = _beyond(x0, x1, width), _beyond(y0, y1, height)
    count = red = green = blue = main = lead = 0
    for row in range(y0, y1, stride):
        on_left, on_right = color_at(frame, row, left), color_at(frame, row, right)
        for column in range(x0, x1, stride):
            color = color_at(frame, row, column)
            if (color == on_left) | (color == on_right):
                continue
            if (color != color_at(frame, above, column)) & (color != color_at(frame, below, column)):
                red, green, blue = red + (color >> 16), green + (color >> 8 & 255), blue + (color & 255)
                main = main if lead else color  # Boyer and Moore's majority vote.
                count, lead = count + 1, lead + (1 if color == main else -1)
    if count:
        look[CELLS], look[CELLS + 1], look[CELLS + 2] = red / count, green / count, blue / count
        if has_shape and not _fill_shape(frame, box, stride, main, _MAIN_SHARE * count, look):
            _fill_shape(frame, box, stride, _ANY, 1.0, look)
    return count


@step_kernel
def read_looks(
    frames: np.ndarray, slots: np.ndarray, stride: int, table: np.ndarray, look: np.ndarray, appearance: np.ndarray
) -> None:
    """`table` has a row for each slot to read: the slot, whether it faces, the weights, and the states' colours."""
    for row in range(len(table)):
        slot, faces = table[row, 0], table[row, 1] > 0
        if not slots[slot, 0]:
            continue
        most = 0
        for time in range(len(frames) - 1, -1, -1):
            count = describe(frames[time], slots, slot, stride, faces, look)
            if count <= 2 * most:  # An earlier frame counts only if the sprite has flickered out since.
                continue
            most, side, nearest = count, 0.0, np.inf
            for cell in range(CELLS):
                side += table[row, 2 + cell] * look[cell]
            appearance[slot, 4] = np.sign(side)
            for state in range(table.shape[1] - 2 - CELLS):
                color, distance = table[row, 2 + CELLS + state], 0.0
                for channel in range(3):
                    distance += (look[CELLS + channel] - (color >> 16 - 8 * channel & 255)) ** 2
                if color >= 0 and distance < nearest:
                    nearest, appearance[slot, 5] = distance, state
