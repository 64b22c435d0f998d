"""Colours that are fitted to nothing: each object's, and those of the scenery around the player."""

import numpy as np

from ocperception.core.schema import SCENERY_COLUMNS, SCENERY_ROWS
from ocperception.kernels.compiling import step_kernel
from ocperception.perception.readings.pixels import CELL_HEIGHT, CELL_WIDTH

_ROWS, _COLUMNS = len(SCENERY_ROWS), len(SCENERY_COLUMNS)
SCENERY_SIZE = _ROWS * CELL_HEIGHT, _COLUMNS * CELL_WIDTH


@step_kernel
def read_appearance(frame: np.ndarray, slots: np.ndarray, stride: int, appearance: np.ndarray) -> None:
    """A sprite's pixels are those whose colour is on neither side of its box."""
    height, width, _ = frame.shape
    for slot in range(len(slots)):
        x, y, half_width, half_height = slots[slot, 1], slots[slot, 2], slots[slot, 5] / 2, slots[slot, 6] / 2
        x0, x1 = max(round(x - half_width), 0), min(round(x + half_width), width)
        if not slots[slot, 0] or x0 >= x1:
            continue
        left, right = x0 - 1 if x0 else min(x1, width - 1), x1 if x1 < width else max(x0 - 1, 0)
        count = 0
        for row in range(max(round(y - half_height), 0), min(round(y + half_height), height), stride):
            for column in range(x0, x1, stride):
                unlike_left = unlike_right = False
                for channel in range(3):
                    unlike_left |= frame[row, column, channel] != frame[row, left, channel]
                    unlike_right |= frame[row, column, channel] != frame[row, right, channel]
                if unlike_left and unlike_right:
                    count += 1
                    for channel in range(3):
                        appearance[slot, channel] += frame[row, column, channel] / 255
                    appearance[slot, 3] += (2 * column + stride - x0 - x1) / (x1 - x0)
        for entry in range(4):
            appearance[slot, entry] /= max(count, 1)


@step_kernel
def read_scenery(
    frame: np.ndarray, slots: np.ndarray, player: int, stride: int, free: np.ndarray, scenery: np.ndarray
) -> None:
    """The mean colour of each cell's pixels that are in the frame and in no object's box."""
    height, width, _ = frame.shape
    x, y = width / 2, height / 2
    if player >= 0 and slots[player, 0]:
        x, y = slots[player, 1], slots[player, 2]
    rows, columns = free.shape
    top, left = round(y) - rows * stride // 2, round(x) - columns * stride // 2
    for slot in range(len(slots)):
        if slots[slot, 0]:
            x, y, half_width, half_height = slots[slot, 1], slots[slot, 2], slots[slot, 5] / 2, slots[slot, 6] / 2
            x0, x1 = (round(x - half_width) - left) // stride, -((left - round(x + half_width)) // stride)
            y0, y1 = (round(y - half_height) - top) // stride, -((top - round(y + half_height)) // stride)
            for row in range(max(y0, 0), min(y1, rows)):
                for column in range(max(x0, 0), min(x1, columns)):
                    free[row, column] = 0
    for cell in range(_ROWS * _COLUMNS):
        first_row, first_column = cell // _COLUMNS * CELL_HEIGHT, cell % _COLUMNS * CELL_WIDTH
        count = red = green = blue = 0
        for row in range(first_row, first_row + CELL_HEIGHT):
            for column in range(first_column, first_column + CELL_WIDTH):
                down, across = top + row * stride, left + column * stride
                if free[row, column] and 0 <= down < height and 0 <= across < width:
                    count += 1
                    red += frame[down, across, 0]
                    green += frame[down, across, 1]
                    blue += frame[down, across, 2]
        full = 255 * max(count, 1)
        scenery[3 * cell], scenery[3 * cell + 1], scenery[3 * cell + 2] = red / full, green / full, blue / full
