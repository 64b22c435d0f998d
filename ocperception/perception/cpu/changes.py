"""Which cells of a frame differ from the frame before."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ocperception.core.architecture import CELL
from ocperception.kernels.compiling import subkernel
from ocperception.perception.cpu.stream import Stream
from ocperception.perception.cpu.vectors import WHOLE, Emitter, lowest_bit

_WORD, _CELLS = 4, 8
SPAN = _CELLS * CELL
"""Pixels across that are compared together, in `CELL` rows. A frame's lowest spans may overlap those above."""


def span_count(size: tuple[int, ...]) -> int:
    return -(-size[0] // CELL) * (size[1] // SPAN)


def span_taker(channels: int) -> Any:
    """It copies the span at row `y` and byte `x`, and gives a bit for each column of words that differed."""

    @intrinsic
    def take(typing_context: Any, frame: Any, seen: Any, y: Any, x: Any) -> Any:
        return types.int64(frame, seen, types.int64, types.int64), generate

    def generate(*call: Any) -> Any:
        emit, builder = Emitter(*call), call[1]
        frame, seen, y, x = emit.arguments

        def places(array: Any) -> list[Any]:
            stride = builder.extract_value(array.strides, 0)
            starts = [builder.add(builder.mul(builder.add(y, WHOLE(line)), stride), x) for line in range(CELL)]
            rows = [emit.step(array.data, start) for start in starts]
            return [emit.step(row, part * SPAN) for row in rows for part in range(channels)]

        stored, word = places(seen), ir.IntType(8 * _WORD)
        fresh = [emit.load(address, _CELLS, word) for address in places(frame)]
        differences = [builder.xor(new, emit.load(old, _CELLS, word)) for new, old in zip(fresh, stored, strict=True)]
        for index in range(channels, len(differences)):
            differences[index] = builder.or_(differences[index], differences[index - channels])
        bits = emit.bits([builder.icmp_unsigned("!=", own, own.type(None)) for own in differences[-channels:]])
        with builder.if_then(builder.icmp_unsigned("!=", bits, WHOLE(0)), likely=False):
            for new, address in zip(fresh, stored, strict=True):
                emit.store(new, address)
        return bits

    return take


_take_span = span_taker(3)


@subkernel
def take_frame(stream: Stream, frame: np.ndarray, stamps: np.ndarray) -> None:
    """Copy `frame` into the stream, and make the fine cells stale in which they differed.

    `stamps` is empty, or has a `Canvas`'s for each span.
    """
    seen, stale, first = stream.seen, stream.stale, stream.wiring.layers[0].first
    height, columns, place = len(frame), 2 * stream.wiring.columns, 0
    spans = frame.shape[1] // SPAN if height >= CELL else 0
    for band in range(-(-height // CELL)):
        for span in range(spans):
            stamp = stamps[place] if len(stamps) else 0
            if not stamp or stamp != stream.stamps[place]:
                stream.stamps[place] = stamp
                bits = _take_span(frame, seen, min(band * CELL, height - CELL), 3 * span * SPAN)
                while bits:
                    stale[np.uint64(first + band * columns + span * _CELLS + lowest_bit(bits) // 3)] = 1
                    bits &= bits - 1
            place += 1
    for x in range(spans * SPAN, frame.shape[1]):
        for y in range(height):
            for channel in range(3):
                if frame[y, x, channel] != seen[y, 3 * x + channel]:
                    seen[y, 3 * x + channel], stale[first + y // CELL * columns + x // CELL] = frame[y, x, channel], 1
