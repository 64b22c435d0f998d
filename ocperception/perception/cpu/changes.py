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

_CELL_BYTES = 3 * CELL
_WORD, _CELLS = 4, 8
_CELL_WORDS = _CELL_BYTES // _WORD
_SPAN = _CELLS * _CELL_BYTES


@intrinsic
def _take_span(typing_context: Any, frame: Any, seen: Any, y: Any, x: Any) -> Any:
    """Copy `_SPAN` bytes of `CELL` rows, and give a bit for each column of words that differed."""

    def generate(*call: Any) -> Any:
        emit, builder = Emitter(*call), call[1]
        frame, seen, y, x = emit.arguments

        def places(array: Any) -> list[Any]:
            stride = builder.extract_value(array.strides, 0)
            starts = [builder.add(builder.mul(builder.add(y, WHOLE(line)), stride), x) for line in range(CELL)]
            rows = [emit.step(array.data, start) for start in starts]
            return [emit.step(row, part * _CELLS * _WORD) for row in rows for part in range(_CELL_WORDS)]

        stored, word = places(seen), ir.IntType(8 * _WORD)
        fresh = [emit.load(address, _CELLS, word) for address in places(frame)]
        differences = [builder.xor(new, emit.load(old, _CELLS, word)) for new, old in zip(fresh, stored, strict=True)]
        for index in range(_CELL_WORDS, len(differences)):
            differences[index] = builder.or_(differences[index], differences[index - _CELL_WORDS])
        bits = emit.bits([builder.icmp_unsigned("!=", own, own.type(None)) for own in differences[-_CELL_WORDS:]])
        with builder.if_then(builder.icmp_unsigned("!=", bits, WHOLE(0)), likely=False):
            for new, address in zip(fresh, stored, strict=True):
                emit.store(new, address)
        return bits

    return types.int64(frame, seen, types.int64, types.int64), generate


@subkernel
def take_frame(stream: Stream, frame: np.ndarray) -> None:
    """Copy `frame` into the stream, and make the fine cells stale in which they differed."""
    seen, stale, first = stream.seen, stream.stale, stream.wiring.layers[0].first
    spans, bands, columns = frame.shape[1] // (_CELLS * CELL), len(frame) // CELL, seen.shape[1] // _CELL_BYTES
    for band in range(bands):
        for span in range(spans):
            bits = _take_span(frame, seen, band * CELL, span * _SPAN)
            while bits:
                stale[first + band * columns + span * _CELLS + lowest_bit(bits) // _CELL_WORDS] = 1
                bits &= bits - 1
    for y in range(len(frame)):
        for x in range(spans * _CELLS * CELL if y < bands * CELL else 0, frame.shape[1]):
            for channel in range(3):
                if frame[y, x, channel] != seen[y, 3 * x + channel]:
                    seen[y, 3 * x + channel], stale[first + y // CELL * columns + x // CELL] = frame[y, x, channel], 1
