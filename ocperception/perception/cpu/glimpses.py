"""From boxes to encodings. Sprites repeat exactly, so recent glimpses are remembered by their content."""

from typing import Any, NamedTuple

import numpy as np

from ocperception.core.kernel import kernel
from ocperception.perception.cpu.matmul import linear

MEMORY_BYTES = 300_000


class GlimpseMemory(NamedTuple):
    """A glimpse has one place, by its hash, and is compared in full before its encoding is used."""

    glimpses: np.ndarray
    """(places, samples + 2) packed colours, then the box's width and height, which are 0 in an unused place."""
    encodings: np.ndarray

    @classmethod
    def empty(cls, size: int, length: int) -> "GlimpseMemory":
        places = MEMORY_BYTES // (4 * (size**2 + 2 + length))
        return cls(np.zeros((places, size**2 + 2), np.uint32), np.zeros((places, length), np.float32))


@kernel
def encode(
    frame: np.ndarray, boxes: np.ndarray, size: int, layers: tuple[np.ndarray, ...], memory: GlimpseMemory
) -> np.ndarray:
    """The what latents of `boxes`; `frame` is (rows, bytes)."""
    known, codes = memory
    glimpses, encodings = _cut(frame, boxes, size), np.empty((len(boxes), codes.shape[1]), np.float32)
    novel, places, count = np.empty(len(boxes), np.int64), np.empty(len(boxes), np.uint32), 0
    for index in range(np.uint64(len(boxes))):
        digest = difference = np.uint32(0)
        for at in range(np.uint64(known.shape[1])):
            mixed = np.uint32((glimpses[index, at] ^ np.uint32(at)) * np.uint32(2654435761))
            digest = np.uint32(digest + np.uint32((mixed ^ mixed >> np.uint32(15)) * np.uint32(2246822519)))
        place = np.uint32(digest >> np.uint32(8)) % np.uint32(len(known))
        for at in range(np.uint64(known.shape[1])):
            difference = np.uint32(difference | glimpses[index, at] ^ known[place, at])
        if difference:
            novel[count], places[count] = index, place
            count += 1
        else:
            for column in range(np.uint64(codes.shape[1])):
                encodings[index, column] = codes[place, column]
    if count:
        fresh = linear(
            linear(linear(_inputs(glimpses, novel[:count]), layers[0], True), layers[1], True), layers[2], False
        )
        for row in range(count):
            for at in range(known.shape[1]):
                known[places[row], at] = glimpses[novel[row], at]
            for column in range(codes.shape[1]):
                codes[places[row], column] = encodings[novel[row], column] = fresh[row, column]
    return encodings


@kernel
def _cut(frame: np.ndarray, boxes: np.ndarray, size: int) -> np.ndarray:
    glimpses = np.empty((len(boxes), size * size + 2), np.uint32)
    starts, one, two = np.empty(size, np.uint64), np.uint64(1), np.uint64(2)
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
                    glimpses[index, at + point] = glimpses[index, at + point - side]
            else:
                y = np.uint64(row)
                for point in range(side):
                    x = starts[point]
                    glimpses[index, at + point] = frame[y, x] | frame[y, x + one] << 8 | frame[y, x + two] << 16
            at, above = at + side, row
        glimpses[index, at], glimpses[index, at + one] = width, height
    return glimpses


@kernel
def _inputs(glimpses: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    samples = glimpses.shape[1] - 2
    rows = np.empty((len(chosen), 3 * samples + 2), np.float32)
    for row, index in enumerate(chosen):
        for at in range(samples):
            for channel in range(3):
                value = np.float32(glimpses[index, at] >> 8 * channel & 255)
                rows[row, 3 * at + channel] = value * np.float32(1 / 255) - np.float32(0.5)
        rows[row, -2], rows[row, -1] = np.log(glimpses[index, -2]), np.log(glimpses[index, -1])
    return rows
