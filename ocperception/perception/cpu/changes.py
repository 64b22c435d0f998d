"""Which cells of a frame differ from the frame before."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ocperception.core.architecture import CELL
from ocperception.core.kernel import kernel

CELL_BYTES = 3 * CELL
_WORD, _LANES = 4, 8
_CELL_WORDS = CELL_BYTES // _WORD
_SPAN = _LANES * CELL_BYTES


@intrinsic
def _take_span(typing_context: Any, frame: Any, start: Any, seen: Any, at: Any) -> Any:
    """Copy `_SPAN` bytes, and give a bit for each word that differed. LLVM does not vectorise loops this short."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def vectors(index: int) -> list[Any]:
            array = context.make_array(signature.args[index])(context, builder, values[index])
            kind = ir.VectorType(ir.IntType(8 * _WORD), _LANES).as_pointer()
            first = builder.bitcast(builder.gep(array.data, [values[index + 1]]), kind)
            return [builder.gep(first, [ir.IntType(32)(part)]) for part in range(_CELL_WORDS)]

        fresh, stored = [builder.load(address, align=1) for address in vectors(0)], vectors(2)
        bits = ir.IntType(64)(0)
        for part, (new, address) in enumerate(zip(fresh, stored, strict=True)):
            own = builder.bitcast(builder.icmp_unsigned("!=", new, builder.load(address, align=1)), ir.IntType(_LANES))
            bits = builder.or_(bits, builder.shl(builder.zext(own, bits.type), bits.type(part * _LANES)))
        with builder.if_then(builder.icmp_unsigned("!=", bits, bits.type(0)), likely=False):
            for new, address in zip(fresh, stored, strict=True):
                builder.store(new, address, align=1)
        return bits

    return types.int64(frame, types.intp, seen, types.intp), generate


@kernel
def take_frame(frame: np.ndarray, seen: np.ndarray, everything: bool) -> np.ndarray:
    """Copy `frame` (rows, bytes) into `seen`, which may be larger, and list the cells in which they differed."""
    marks = np.zeros((len(seen) // CELL, seen.shape[1] // CELL_BYTES), np.bool_)
    cells, count = np.empty((marks.size, 2), np.int32), 0
    for row in range(marks.shape[0] if everything else 0):
        for column in range(marks.shape[1]):
            count = note(marks, cells, count, row, column)
    spans = frame.shape[1] // _SPAN
    for y in range(len(frame)):
        for span in range(spans):
            bits = _take_span(frame, y * frame.shape[1] + span * _SPAN, seen, y * seen.shape[1] + span * _SPAN)
            for cell in range(_LANES if bits else 0):
                if (bits >> cell * _CELL_WORDS) % 2**_CELL_WORDS:
                    count = note(marks, cells, count, y // CELL, span * _LANES + cell)
        for x in range(spans * _SPAN, frame.shape[1]):
            if frame[y, x] != seen[y, x]:
                count = note(marks, cells, count, y // CELL, x // CELL_BYTES)
                seen[y, x] = frame[y, x]
    return cells[:count]


@kernel
def note(marks: np.ndarray, cells: np.ndarray, count: int, row: int, column: int) -> int:
    """Add a cell to the first `count` of `cells` unless it is marked. Returns the new count."""
    if marks[row, column]:
        return count
    marks[row, column], cells[count, 0], cells[count, 1] = True, row, column
    return count + 1
