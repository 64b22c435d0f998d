"""Which way a sprite faces, and which of its class's looks it has."""

import numpy as np

from ocperception.core.readings import FACING_COLUMNS, FACING_ROWS
from ocperception.kernels.compiling import step_kernel, subkernel
from ocperception.perception.readings.pixels import box_of, color_at

CELLS = FACING_ROWS * FACING_COLUMNS
LOOK = CELLS + 3
"""Entries: the silhouette less its mirror image, then the mean red, green and blue."""
_MARGIN = 2
"""By which a box may miss its sprite."""


@subkernel
def _ends(frame: np.ndarray, above: int, below: int, column: int, color: int) -> bool:
    return (color != color_at(frame, above, column)) & (color != color_at(frame, below, column))


@subkernel
def describe(frame: np.ndarray, slots: np.ndarray, slot: int, stride: int, has_shape: bool, look: np.ndarray) -> int:
    """Fill `look`, and count the sprite's pixels: those whose colour does not go on beyond its box."""
    height, width, _ = frame.shape
    x0, y0, x1, y1 = box_of(slots, slot, _MARGIN * stride, height, width)
    for entry in range(LOOK):
        look[entry] = 0
    left, right = x0 - 1 if x0 else min(x1, width - 1), x1 if x1 < width else max(x0 - 1, 0)
    above, below = y0 - 1 if y0 else min(y1, height - 1), y1 if y1 < height else max(y0 - 1, 0)
    first, last, top, bottom = x1, x0, y1, y0
    count = red = green = blue = 0
    for row in range(y0, y1, stride):
        on_left, on_right = color_at(frame, row, left), color_at(frame, row, right)
        for column in range(x0, x1, stride):
            color = color_at(frame, row, column)
            if color != on_left and color != on_right and _ends(frame, above, below, column, color):
                first, last, top, bottom = min(first, column), max(last, column), min(top, row), row
                count += 1
                red, green, blue = red + (color >> 16), green + (color >> 8 & 255), blue + (color & 255)
    if not count:
        return 0
    look[CELLS], look[CELLS + 1], look[CELLS + 2] = red / count, green / count, blue / count
    down, across = FACING_ROWS / (bottom + stride - top), FACING_COLUMNS / (last + stride - first)
    for row in range(top, bottom + 1 if has_shape else top, stride):
        on_left, on_right = color_at(frame, row, left), color_at(frame, row, right)
        band = int((row + stride / 2 - top) * down) * FACING_COLUMNS
        for column in range(first, last + 1, stride):
            color, offset = color_at(frame, row, column), 2 * column - first - last
            if offset and color != on_left and color != on_right and _ends(frame, above, below, column, color):
                look[band + int(abs(offset) * across)] += 1 if offset > 0 else -1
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
