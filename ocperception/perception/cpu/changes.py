"""Which cells of a frame differ from the frame before."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ocperception.core.architecture import CELL
from ocperception.core.kernel import subkernel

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


@subkernel
def take_frame(frame: np.ndarray, seen: np.ndarray, stale: np.ndarray) -> None:
    """Copy `frame` (rows, bytes) into `seen`, which may be larger, and mark the fine cells in which they differed."""
    spans, columns = frame.shape[1] // _SPAN, seen.shape[1] // CELL_BYTES
    for y in range(len(frame)):
        first = 1 + y // CELL * columns
        for span in range(spans):
            bits = _take_span(frame, y * frame.shape[1] + span * _SPAN, seen, y * seen.shape[1] + span * _SPAN)
            if bits:
                for cell in range(_LANES):
                    stale[np.uint64(first + span * _LANES + cell)] |= (bits >> cell * _CELL_WORDS) % 2**_CELL_WORDS != 0
        for x in range(spans * _SPAN, frame.shape[1]):
            if frame[y, x] != seen[y, x]:
                seen[y, x], stale[first + x // CELL_BYTES] = frame[y, x], True
