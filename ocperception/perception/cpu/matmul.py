"""Products of one row and a layer. They need no BLAS, so they start no threads.

Each output is summed in one fixed order, which is why reusing earlier results can never change a detection.
"""

import itertools
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ocperception.kernels.block import Block, FloatRows
from ocperception.kernels.compiling import subkernel
from ocperception.perception.cpu.vectors import LANES, RUN, WHOLE, ZEROS, Emitter, aligned_zeros, padded

_WIDE = 3 * RUN
"""Enough sums in flight to keep the multipliers busy, and few enough to stay in registers."""
_CHAINS = 4


class Layer(Block):
    weights: FloatRows
    """(inputs, outputs), both padded with zeros. A narrow layer has a row for each tile of outputs."""
    bias: FloatRows
    """(1, outputs)"""
    floor: float
    """The least output: zero for a ReLU."""


def pack_layer(weight: np.ndarray, bias: np.ndarray | float = 0, relu: bool = False, narrow: bool = False) -> Layer:
    """`weight` is (outputs, inputs)."""
    outputs, inputs = weight.shape
    width = outputs + -outputs % (LANES if narrow else RUN)
    weights, start = aligned_zeros(padded(inputs), width), aligned_zeros(1, width)
    weights[:inputs, :outputs], start[0, :outputs] = weight.T, bias
    if narrow:
        tiles = weights.reshape(len(weights), -1, LANES).swapaxes(0, 1).copy()
        weights = weights.reshape(len(tiles), -1)
        weights[:] = tiles.reshape(weights.shape)
    return Layer(weights=weights, bias=start, floor=0 if relu else -np.inf)


def sparse_product(width: int) -> Any:
    """For `width` outputs from a column on. The source must be `padded` with zeros."""

    @intrinsic
    def product(typing_context: Any, source: Any, weights: Any, start: Any, target: Any, numbers: Any) -> Any:
        return types.void(source, weights, start, target, numbers), generate

    def generate(*call: Any) -> None:
        emit, builder = Emitter(*call), call[1]
        source, weights, start, target, numbers = emit.arguments
        column, floor = cgutils.unpack_tuple(builder, numbers)
        parts = [builder.add(column, WHOLE(part)) for part in range(0, width, LANES)]
        sums = [cgutils.alloca_once_value(builder, emit.load(emit.step(start.data, part))) for part in parts]
        with cgutils.for_range_slice(builder, WHOLE(0), emit.length(weights, 0), WHOLE(RUN)) as (first, _):
            inputs = [emit.load(emit.step(emit.step(source.data, first), part)) for part in range(0, RUN, LANES)]
            bits = emit.bits([builder.fcmp_ordered("!=", own, own.type(None)) for own in inputs])
            left = cgutils.alloca_once_value(builder, bits)
            with cgutils.for_range(builder, builder.ctpop(bits)):
                own = builder.load(left)
                builder.store(builder.and_(own, builder.sub(own, WHOLE(1))), left)
                index = builder.add(first, builder.cttz(own, cgutils.true_bit))
                value = emit.spread(builder.load(emit.step(source.data, index)))
                line = emit.step(emit.row(weights, index), column)
                for part, total in enumerate(sums):
                    weight = emit.load(emit.step(line, part * LANES))
                    builder.store(emit.multiply_add(value, weight, builder.load(total)), total)
        for part, total in zip(parts, sums, strict=True):
            emit.store(emit.larger(builder.load(total), emit.spread(floor)), emit.step(target.data, part))

    return product


_wide_product, _run_product = sparse_product(_WIDE), sparse_product(RUN)


@subkernel
def apply_layer(layer: Layer, source: np.ndarray, target: np.ndarray) -> None:
    """`bias + source @ weights`, down to the floor. It skips inputs that are zero, as most are after a ReLU."""
    weights, floor, column = layer.weights, np.float32(layer.floor), 0
    while column + _WIDE <= weights.shape[1]:
        _wide_product(source, weights, layer.bias, target, (column, floor))
        column += _WIDE
    while column < weights.shape[1]:
        _run_product(source, weights, layer.bias, target, (column, floor))
        column += RUN


@intrinsic
def apply_narrow(typing_context: Any, source: Any, weights: Any, bias: Any, target: Any) -> Any:
    """A linear layer with few outputs, for which looking for zeros would cost more than it saves."""

    def generate(*call: Any) -> None:
        emit, builder = Emitter(*call), call[1]
        source, weights, bias, target = emit.arguments
        inputs = builder.udiv(emit.length(weights, 1), WHOLE(LANES))
        with cgutils.for_range(builder, emit.length(weights, 0)) as tile:
            column = builder.mul(tile.index, WHOLE(LANES))
            start = emit.load(emit.step(bias.data, column))
            sums = [cgutils.alloca_once_value(builder, start.type(None) if own else start) for own in range(_CHAINS)]
            with cgutils.for_range_slice(builder, WHOLE(0), inputs, WHOLE(RUN)) as (first, _):
                values = emit.step(source.data, first)
                line = emit.step(emit.row(weights, tile.index), builder.mul(first, WHOLE(LANES)))
                for index, total in zip(range(RUN), itertools.cycle(sums)):
                    value, weight = (
                        emit.spread(builder.load(emit.step(values, index))),
                        emit.load(emit.step(line, index * LANES)),
                    )
                    builder.store(emit.multiply_add(value, weight, builder.load(total)), total)
            a, b, c, d = map(builder.load, sums)
            emit.store(builder.fadd(builder.fadd(a, b), builder.fadd(c, d)), emit.step(target.data, column))

    return types.void(source, weights, bias, target), generate


@intrinsic
def add_taps(typing_context: Any, products: Any, picks: Any, bias: Any, target: Any) -> Any:
    """A convolution and its ReLU, from products that are known. Each pick's row has a part for each tap."""

    def generate(*call: Any) -> None:
        emit, builder = Emitter(*call), call[1]
        products, picks, bias, target = emit.arguments
        width = emit.length(bias, 1)

        def add(taps: Any, width: Any) -> None:
            with cgutils.for_range_slice(builder, WHOLE(0), width, WHOLE(RUN)) as (column, _):
                parts = [builder.add(column, WHOLE(part)) for part in range(0, RUN, LANES)]
                sums = [cgutils.alloca_once_value(builder, emit.load(emit.step(bias.data, part))) for part in parts]
                with cgutils.for_range(builder, taps) as tap:
                    entry = builder.zext(builder.load(emit.step(picks.data, tap.index)), WHOLE)
                    line = emit.step(
                        products.data, builder.mul(builder.add(builder.mul(entry, taps), tap.index), width)
                    )
                    for part, total in zip(parts, sums, strict=True):
                        builder.store(builder.fadd(builder.load(total), emit.load(emit.step(line, part))), total)
                for part, total in zip(parts, sums, strict=True):
                    value = builder.load(total)
                    emit.store(emit.larger(value, value.type(None)), emit.step(target.data, part))

        # With the usual sizes as constants, the loops unroll.
        taps = emit.length(picks, 0)
        is_usual = builder.and_(builder.icmp_signed("==", taps, WHOLE(9)), builder.icmp_signed("==", width, WHOLE(RUN)))
        with builder.if_else(is_usual) as (usual, other):
            with usual:
                add(WHOLE(9), WHOLE(RUN))
            with other:
                add(taps, width)

    return types.void(products, picks, bias, target), generate


@intrinsic
def add_rows(typing_context: Any, rows: Any, picks: Any, target: Any) -> Any:
    def generate(*call: Any) -> None:
        emit, builder = Emitter(*call), call[1]
        rows, picks, target = emit.arguments
        with cgutils.for_range_slice(builder, WHOLE(0), emit.length(rows, 1), WHOLE(RUN)) as (column, _):
            parts = [builder.add(column, WHOLE(part)) for part in range(0, RUN, LANES)]
            sums = [cgutils.alloca_once_value(builder, ZEROS) for _ in parts]
            with cgutils.for_range(builder, emit.length(picks, 0)) as tap:
                line = emit.row(rows, builder.zext(builder.load(emit.step(picks.data, tap.index)), WHOLE))
                for part, total in zip(parts, sums, strict=True):
                    builder.store(builder.fadd(builder.load(total), emit.load(emit.step(line, part))), total)
            for part, total in zip(parts, sums, strict=True):
                emit.store(builder.load(total), emit.step(target.data, part))

    return types.void(rows, picks, target), generate


@intrinsic
def add_three(typing_context: Any, first: Any, second: Any, third: Any, target: Any) -> Any:
    """With a ReLU, over the length of `third`."""

    def generate(*call: Any) -> None:
        emit, builder = Emitter(*call), call[1]
        *parts, target = emit.arguments
        with cgutils.for_range_slice(builder, WHOLE(0), emit.length(parts[2], 0), WHOLE(LANES)) as (column, _):
            a, b, c = (emit.load(emit.step(own.data, column)) for own in parts)
            emit.store(emit.larger(builder.fadd(builder.fadd(a, b), c), ZEROS), emit.step(target.data, column))

    return types.void(first, second, third, target), generate
