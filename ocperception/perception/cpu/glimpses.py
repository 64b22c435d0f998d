"""Cuts objects out for the glimpse encoder. A glimpse's key is its packed colours, then the box's width and height."""

import math
from typing import Any

import numpy as np

from ocperception.core.kernel import subkernel


@subkernel
def glimpse_keys(frame: np.ndarray, boxes: np.ndarray, starts: np.ndarray, keys: np.ndarray) -> None:
    """`frame` is (rows, bytes), and `starts` has room for a row's samples."""
    size, one, two = len(starts), np.uint64(1), np.uint64(2)
    side, halves = np.uint64(size), np.uint32(2 * size)
    for index in range(np.uint64(len(boxes))):
        left, top = int(boxes[index, 0]), int(boxes[index, 1])
        width, height = int(boxes[index, 2]) - left, int(boxes[index, 3]) - top
        for point in range(size):
            column: Any = left + np.int64(np.uint32(width * (2 * point + 1)) // halves)
            starts[point] = 3 * min(max(column, 0), frame.shape[1] // 3 - 1)
        at, above = np.uint64(0), -1
        for line in range(size):
            row: Any = min(max(top + np.int64(np.uint32(height * (2 * line + 1)) // halves), 0), len(frame) - 1)
            if row == above:  # Small sprites repeat their rows.
                for point in range(side):
                    keys[index, at + point] = keys[index, at + point - side]
            else:
                y = np.uint64(row)
                for point in range(side):
                    x = starts[point]
                    keys[index, at + point] = frame[y, x] | frame[y, x + one] << 8 | frame[y, x + two] << 16
            at, above = at + side, row
        keys[index, at], keys[index, at + one] = width, height


@subkernel
def encoder_inputs(keys: np.ndarray, rows: np.ndarray) -> None:
    samples = keys.shape[1] - 2
    for row in range(len(rows)):
        for at in range(samples):
            for channel in range(3):
                value = np.float32(keys[row, at] >> 8 * channel & 255)
                rows[row, 3 * at + channel] = value * np.float32(1 / 255) - np.float32(0.5)
        for axis in range(2):
            rows[row, 3 * samples + axis] = math.log(np.float64(keys[row, samples + axis]))


@subkernel
def take_rows(source: np.ndarray, found: np.ndarray, target: np.ndarray) -> None:
    for row in range(len(target)):
        for column in range(target.shape[1]):
            target[row, column] = source[found[row], column]
