"""Cuts objects out and encodes them. A glimpse's key is its packed colours, then the box's width and height."""

import math

import numpy as np

from ocperception.core.architecture import CELL
from ocperception.kernels.compiling import subkernel
from ocperception.perception.cpu.matmul import apply_layer
from ocperception.perception.cpu.memo import find
from ocperception.perception.cpu.memory import Memory
from ocperception.perception.cpu.stream import Stream
from ocperception.perception.cpu.vectors import word_at

_BOX, ENTRY, _TIME = range(3)
_EDGE_BITS = 16


@subkernel
def update_glimpses(stream: Stream, memory: Memory, count: int) -> None:
    """Give the winners of the vote their entries. A box that stands still keeps its own until its pixels change."""
    memo, known, voted, wiring = memory.glimpses, stream.glimpses, memory.voted, stream.wiring
    asked, old = 0, memo.count
    for index in range(count):
        own, x0, y0 = memory.wanted[index], int(voted[index, 0]), int(voted[index, 1])
        x1, y1, changed = int(voted[index, 2]), int(voted[index, 3]), stream.glimpses_since
        box = (((x0 << _EDGE_BITS) + y0 << _EDGE_BITS) + x1 << _EDGE_BITS) + y1
        if known[own, _BOX] == box:
            left, right = _within(x0, wiring.width) // CELL, _within(x1 - 1, wiring.width) // CELL
            for row in range(_within(y0, wiring.height) // CELL, _within(y1 - 1, wiring.height) // CELL + 1):
                for column in range(left, right + 1):
                    changed = max(changed, stream.changed_at[np.uint64(row * 2 * wiring.columns + column)])
            if changed <= known[own, _TIME]:
                continue
        known[own, _BOX], known[own, _TIME], memory.listed[asked] = box, stream.time, own
        _cut(stream, memory.picks, (x0, y0, x1 - x0, y1 - y0), memo.keys[old + asked])
        asked += 1
    find(memo, memory.found, asked)
    for index in range(asked):
        known[memory.listed[index], ENTRY] = memory.found[index]
    for entry in range(old, memo.count):
        _encode(memory, memo.keys[entry], wiring.glimpse**2, memo.values[entry])


@subkernel
def _within(place: int, size: int) -> int:
    return min(max(place, 0), size - 1)


@subkernel
def _cut(stream: Stream, starts: np.ndarray, box: tuple[int, int, int, int], key: np.ndarray) -> None:
    (left, top, width, height), wiring = box, stream.wiring
    size, halves = wiring.glimpse, np.uint32(2 * wiring.glimpse)
    for point in range(size):
        starts[point] = 3 * _within(left + np.uint32(width * (2 * point + 1)) // halves, wiring.width)
    for line in range(size):
        y = _within(top + np.uint32(height * (2 * line + 1)) // halves, wiring.height)
        for point in range(size):
            key[np.uint64(line * size + point)] = word_at(stream.seen, y, starts[point]) & 0xFFFFFF
    key[size * size], key[size * size + 1] = width, height


@subkernel
def _encode(memory: Memory, key: np.ndarray, samples: int, encoding: np.ndarray) -> None:
    row, layers = memory.inputs, memory.weights.encoder
    for at in range(samples):
        for channel in range(3):
            row[np.uint64(3 * at + channel)] = np.float32(key[at] >> 8 * channel & 255) * np.float32(
                1 / 255
            ) - np.float32(0.5)
    for axis in range(2):
        row[3 * samples + axis] = math.log(np.float64(key[samples + axis]))
    apply_layer(layers[0], row, memory.lower)
    apply_layer(layers[1], memory.lower, memory.upper)
    apply_layer(layers[2], memory.upper, encoding)
