"""Vector instructions for kernels. LLVM does not vectorise loops as short as ours, but fits these to any processor."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ocperception.kernels.compiling import subkernel

LANES = 8
"""Wider vectors make the kernels faster, but lower the clock for the emulator by more than that saves."""
RUN = 32
"""Items that are handled together. Rows are padded to a multiple of it."""
WHOLE, _SHORT = ir.IntType(64), ir.IntType(32)
ZEROS = ir.VectorType(ir.FloatType(), LANES)(None)
_LINE_FLOATS = 16


def padded(width: int) -> int:
    return width + -width % RUN


def aligned_empty(*shape: int) -> np.ndarray:
    """Float32 that starts on a cache line, so that no vector straddles two."""
    count = int(np.prod(shape))
    spare = np.empty(count + _LINE_FLOATS, np.float32)  # Unlike `zeros`, this asks for huge pages in any numpy.
    first = -spare.ctypes.data // 4 % _LINE_FLOATS
    return spare[first : first + count].reshape(shape)


def aligned_zeros(*shape: int) -> np.ndarray:
    array = aligned_empty(*shape)
    array.fill(0)
    return array


class Emitter:
    """Writes the instructions of an intrinsic. `arguments` are its values, with arrays opened."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]

    def length(self, array: Any, axis: int) -> Any:
        return self.builder.extract_value(array.shape, axis)

    def row(self, array: Any, index: Any) -> Any:
        return self.step(array.data, self.builder.mul(index, self.length(array, 1)))

    def step(self, pointer: Any, items: Any) -> Any:
        return self.builder.gep(pointer, [WHOLE(items) if isinstance(items, int) else items])

    def load(self, pointer: Any, lanes: int = LANES, item: Any = None) -> Any:
        kind = ir.VectorType(item or pointer.type.pointee, lanes)
        return self.builder.load(self.builder.bitcast(pointer, kind.as_pointer()), align=1)

    def store(self, vector: Any, pointer: Any) -> None:
        self.builder.store(vector, self.builder.bitcast(pointer, vector.type.as_pointer()), align=1)

    def spread(self, value: Any, lanes: int = LANES) -> Any:
        single = self.builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, _SHORT(0))
        return self.builder.shuffle_vector(single, single, ir.VectorType(_SHORT, lanes)(None))

    def larger(self, first: Any, second: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(">", first, second), first, second)

    def smaller(self, first: Any, second: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered("<", first, second), first, second)

    def multiply_add(self, first: Any, second: Any, total: Any) -> Any:
        kind, name = ir.FunctionType(total.type, [total.type] * 3), f"llvm.fmuladd.v{total.type.count}f32"
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, kind, name), [first, second, total]
        )

    def bits(self, truths: list[Any]) -> Any:
        """The lanes of several comparisons, as one number."""
        builder, total = self.builder, WHOLE(0)
        for part, own in enumerate(truths):
            packed = builder.zext(builder.bitcast(own, ir.IntType(own.type.count)), WHOLE)
            total = builder.or_(total, builder.shl(packed, WHOLE(part * own.type.count)))
        return total


@intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """Its position. `bits &= bits - 1` clears it."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@intrinsic
def take_flags(typing_context: Any, flags: Any, first: Any) -> Any:
    """Clear `RUN` bytes, and give a bit for each that was set."""

    def generate(*call: Any) -> Any:
        emit = Emitter(*call)
        address = emit.step(emit.arguments[0].data, emit.arguments[1])
        own = emit.load(address, RUN)
        emit.store(own.type(None), address)
        return emit.bits([emit.builder.icmp_unsigned("!=", own, own.type(None))])

    return types.int64(flags, types.int64), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start to fetch an item of the flattened array."""

    def generate(*call: Any) -> None:
        emit = Emitter(*call)
        address = emit.builder.bitcast(emit.step(emit.arguments[0].data, emit.arguments[1]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _SHORT, _SHORT, _SHORT])
        fetch = cgutils.get_or_insert_function(emit.builder.module, kind, "llvm.prefetch.p0")
        emit.builder.call(fetch, [address, _SHORT(0), _SHORT(3), _SHORT(1)])  # To read, into every cache, as data.

    return types.void(array, types.int64), generate


@subkernel
def prefetch_row(rows: np.ndarray, row: int) -> None:
    for column in range(0, rows.shape[1], _LINE_FLOATS):
        prefetch(rows, row * rows.shape[1] + column)


@intrinsic
def positive_bits(typing_context: Any, values: Any) -> Any:
    """A bit for each of the first `RUN` values that is above zero."""

    def generate(*call: Any) -> Any:
        emit = Emitter(*call)
        parts = [emit.load(emit.step(emit.arguments[0].data, first)) for first in range(0, RUN, LANES)]
        return emit.bits([emit.builder.fcmp_ordered(">", own, own.type(None)) for own in parts])

    return types.int64(values), generate


@intrinsic
def word_at(typing_context: Any, rows: Any, y: Any, x: Any) -> Any:
    """Four bytes as one number, the first lowest."""

    def generate(*call: Any) -> Any:
        emit = Emitter(*call)
        rows, y, x = emit.arguments
        return emit.builder.load(emit.builder.bitcast(emit.step(emit.row(rows, y), x), _SHORT.as_pointer()), align=1)

    return types.uint32(rows, types.int64, types.int64), generate
