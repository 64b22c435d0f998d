"""A small matrix product that needs no BLAS, so it starts no threads.

Each output is summed in one fixed order, whichever rows share the call. That is why reusing earlier results can
never change a detection.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ocperception.core.kernel import kernel

TILE_COLUMNS = 16
_TILE_ROWS = 6
"""Enough sums in flight to keep the multipliers busy, and few enough to stay in registers."""
_LANES = 8
"""Wider vectors lower the clock of many Intel processors, which costs the emulator more than it saves here."""
_VECTORS = TILE_COLUMNS // _LANES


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
    def tile(
        typing_context: Any, source: Any, starts: Any, taps: Any, layer: Any, target: Any, places: Any, numbers: Any
    ) -> Any:
        """`height` rows of `apply_layer`, kept in vector registers. LLVM fits the vectors to the processor."""
        return types.void(source, starts, taps, layer, target, places, numbers), generate

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        run, first, part, floor = cgutils.unpack_tuple(builder, values[-1])
        source, starts, taps, layer, target, places = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:-1], values[:-1], strict=True)
        )
        whole, vector = first.type, ir.VectorType(ir.FloatType(), _LANES)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{_LANES}f32"
        )

        def entry(pointer: Any, index: Any) -> Any:
            return builder.load(builder.gep(pointer, [index]))

        def vectors_at(pointer: Any, line: Any) -> list[Any]:
            start = builder.gep(builder.bitcast(pointer, vector.as_pointer()), [builder.mul(line, whole(_VECTORS))])
            return [builder.gep(start, [whole(index)]) for index in range(_VECTORS)]

        def layer_line(line: Any) -> list[Any]:
            return [builder.load(address, align=4) for address in vectors_at(layer.data, line)]

        def spread(value: Any) -> Any:
            single = builder.insert_element(ir.Constant(vector, ir.Undefined), value, ir.IntType(32)(0))
            return builder.shuffle_vector(single, single, ir.Constant(ir.VectorType(ir.IntType(32), _LANES), None))

        # A short tile repeats its last row.
        last = builder.sub(starts.nitems, whole(1))
        rows = [builder.add(first, whole(offset)) for offset in range(height)]
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        inputs = [builder.gep(source.data, [entry(starts.data, row)]) for row in rows]
        bias = builder.mul(part, builder.extract_value(layer.shape, 1))
        sums = [[cgutils.alloca_once_value(builder, value) for value in layer_line(bias)] for _ in rows]
        with cgutils.for_range(builder, taps.nitems) as tap:
            line = builder.add(builder.add(bias, whole(1)), builder.mul(tap.index, run))
            runs = [builder.gep(row, [entry(taps.data, tap.index)]) for row in inputs]
            with cgutils.for_range(builder, run) as step:
                weights = layer_line(builder.add(line, step.index))
                for own, totals in zip(runs, sums, strict=True):
                    value = spread(entry(own, step.index))
                    for weight, total in zip(weights, totals, strict=True):
                        builder.store(builder.call(multiply_add, [value, weight, builder.load(total)]), total)
        least = spread(floor)
        for row, totals in zip(rows, sums, strict=True):
            outputs = vectors_at(builder.gep(target.data, [entry(places.data, row)]), part)
            for total, output in zip(totals, outputs, strict=True):
                value = builder.load(total)
                builder.store(builder.select(builder.fcmp_ordered(">", value, least), value, least), output, align=4)

    return tile


_full_tile, _half_tile = _tile_of(_TILE_ROWS), _tile_of(_TILE_ROWS // 2)


@kernel
def apply_layer(
    source: np.ndarray,
    starts: np.ndarray,
    taps: np.ndarray,
    layer: np.ndarray,
    target: np.ndarray,
    places: np.ndarray,
    relu: bool,
) -> None:
    """A dense layer or a convolution, which reads its inputs where they lie. All positions count flat entries.

    The inputs of row `i` are runs of equal length at `starts[i] + taps`, and its outputs go to `places[i]`.
    """
    run, floor = (layer.shape[1] - 1) // len(taps), np.float32(0 if relu else -np.inf)
    for part in range(len(layer)):
        for first in range(0, len(starts), _TILE_ROWS):
            if len(starts) - first > _TILE_ROWS // 2:
                _full_tile(source, starts, taps, layer, target, places, (run, first, part, floor))
            else:
                _half_tile(source, starts, taps, layer, target, places, (run, first, part, floor))


@kernel
def linear(rows: np.ndarray, layer: np.ndarray, relu: bool) -> np.ndarray:
    """`rows` may have surplus columns, as the result does."""
    out = np.empty((len(rows), len(layer) * TILE_COLUMNS), np.float32)
    starts, places = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    for row in range(len(rows)):
        starts[row], places[row] = row * rows.shape[1], row * out.shape[1]
    apply_layer(rows, starts, np.zeros(1, np.int64), layer, out, places, relu)
    return out


@kernel
def square_taps(features: np.ndarray, size: int, dilation: int) -> np.ndarray:
    """For a kernel over a (rows, columns, channels) map, from its top left cell."""
    taps = np.empty(size * size, np.int64)
    for y in range(size):
        for x in range(size):
            taps[y * size + x] = (y * features.shape[1] + x) * dilation * features.shape[2]
    return taps
