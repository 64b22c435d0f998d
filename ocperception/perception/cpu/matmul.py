"""A small matrix product that needs no BLAS, so it starts no threads.

Each output is summed in one fixed order, whichever rows share the call. That is why reusing earlier results can
never change a detection.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from llvmlite.binding import get_host_cpu_features
from numba import types
from numba.core import cgutils, config
from numba.extending import intrinsic

from ocperception.core.kernel import subkernel

_TILE_ROWS = 6
"""Enough sums in flight to keep the multipliers busy, and few enough to stay in registers."""
_FOR_THIS_CPU = config.CPU_NAME is None and config.CPU_FEATURES is None
"""Otherwise, machines of different kinds may share compiled kernels."""
_LANES = 16 if _FOR_THIS_CPU and get_host_cpu_features().get("avx512vbmi") else 8
"""On the first processors with wide vectors, which lack VBMI, these lower the clock for the emulator too."""
_VECTORS = 2
TILE_COLUMNS = _VECTORS * _LANES


def padded(width: int) -> int:
    """The columns that a layer with `width` outputs writes. The surplus ones are zero."""
    return width + -width % TILE_COLUMNS


def pack_layer(weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """(outputs, inputs) and (outputs,) as (tiles, 1 + inputs, TILE_COLUMNS): the bias, then the weights."""
    matrix = np.pad(np.vstack([bias, weight.T]), ((0, 0), (0, -len(bias) % TILE_COLUMNS)))
    tiles = matrix.reshape(len(matrix), -1, TILE_COLUMNS).transpose(1, 0, 2)
    packed = aligned_zeros(tiles.shape)
    packed[:] = tiles
    return packed


def aligned_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Float32 that starts on a cache line, so that no vector of a tile straddles two."""
    count = int(np.prod(shape))
    spare = np.zeros(count + TILE_COLUMNS, np.float32)
    first = -spare.ctypes.data // 4 % TILE_COLUMNS
    return spare[first : first + count].reshape(shape)


def _tile_of(height: int) -> Any:
    @intrinsic
    def tile(typing_context: Any, source: Any, picks: Any, layer: Any, target: Any, numbers: Any) -> Any:
        """`height` rows of `apply_layer`, kept in vector registers. LLVM fits the vectors to the processor."""
        return types.void(source, picks, layer, target, numbers), generate

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        run, first, part, floor = cgutils.unpack_tuple(builder, values[-1])
        source, picks, layer, target = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:-1], values[:-1], strict=True)
        )
        whole, vector = first.type, ir.VectorType(ir.FloatType(), _LANES)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{_LANES}f32"
        )

        def entry(pointer: Any, index: Any) -> Any:
            return builder.load(builder.gep(pointer, [index]))

        def row_of(array: Any, row: Any) -> Any:
            return builder.gep(array.data, [builder.mul(row, builder.extract_value(array.shape, 1))])

        def vectors_at(pointer: Any, line: Any) -> list[Any]:
            start = builder.gep(builder.bitcast(pointer, vector.as_pointer()), [builder.mul(line, whole(_VECTORS))])
            return [builder.gep(start, [whole(index)]) for index in range(_VECTORS)]

        def layer_line(line: Any) -> list[Any]:
            return [builder.load(address, align=4) for address in vectors_at(layer.data, line)]

        def spread(value: Any) -> Any:
            single = builder.insert_element(ir.Constant(vector, ir.Undefined), value, ir.IntType(32)(0))
            return builder.shuffle_vector(single, single, ir.Constant(ir.VectorType(ir.IntType(32), _LANES), None))

        # A short tile repeats its last row.
        last = builder.sub(builder.extract_value(target.shape, 0), whole(1))
        rows = [builder.add(first, whole(offset)) for offset in range(height)]
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        bias = builder.mul(part, builder.extract_value(layer.shape, 1))
        sums = [[cgutils.alloca_once_value(builder, value) for value in layer_line(bias)] for _ in rows]
        with cgutils.for_range(builder, builder.extract_value(picks.shape, 1)) as tap:
            line = builder.add(builder.add(bias, whole(1)), builder.mul(tap.index, run))
            runs = [row_of(source, builder.zext(entry(row_of(picks, row), tap.index), whole)) for row in rows]
            with cgutils.for_range(builder, run) as step:
                weights = layer_line(builder.add(line, step.index))
                for own, totals in zip(runs, sums, strict=True):
                    value = spread(entry(own, step.index))
                    for weight, total in zip(weights, totals, strict=True):
                        builder.store(builder.call(multiply_add, [value, weight, builder.load(total)]), total)
        least = spread(floor)
        for row, totals in zip(rows, sums, strict=True):
            for total, output in zip(totals, vectors_at(row_of(target, row), part), strict=True):
                value = builder.load(total)
                builder.store(builder.select(builder.fcmp_ordered(">", value, least), value, least), output, align=4)

    return tile


_full_tile, _half_tile = _tile_of(_TILE_ROWS), _tile_of(_TILE_ROWS // 2)
RELU, LINEAR = np.float32(0), np.float32(-np.inf)
"""The least output of a layer."""


@subkernel
def apply_layer(
    source: np.ndarray, picks: np.ndarray, layer: np.ndarray, target: np.ndarray, floor: np.float32
) -> None:
    """A dense layer or a convolution, which reads its inputs where they lie.

    Row `i` of `target` comes from the rows `picks[i]` of `source`, end to end and without their surplus columns.
    """
    run = (layer.shape[1] - 1) // picks.shape[1]
    for part in range(len(layer)):
        for first in range(0, len(target), _TILE_ROWS):
            if len(target) - first > _TILE_ROWS // 2:
                _full_tile(source, picks, layer, target, (run, first, part, floor))
            else:
                _half_tile(source, picks, layer, target, (run, first, part, floor))
