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

from ocperception.perception.kernel import inlined, kernel

TILE_ROWS = 4
TILE_COLUMNS = 16


def pack_layer(weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """(outputs, inputs) and (outputs,) as (tiles, 1 + inputs, TILE_COLUMNS): the bias, then the weights."""
    matrix = np.vstack([bias, weight.T])
    matrix = np.pad(matrix, ((0, 0), (0, -len(bias) % TILE_COLUMNS)))
    return np.ascontiguousarray(matrix.reshape(len(matrix), -1, TILE_COLUMNS).transpose(1, 0, 2), np.float32)


@intrinsic
def _tile(typing_context: Any, rows: Any, panel: Any, out: Any, row: Any, column: Any) -> Any:
    """One tile of `out`, kept in vector registers. LLVM fits the vectors to whatever processor it runs on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        rows, panel, out = (context.make_array(signature.args[i])(context, builder, values[i]) for i in range(3))
        row, column = values[3:]
        whole = row.type
        inputs, outputs = builder.extract_value(rows.shape, 1), builder.extract_value(out.shape, 1)
        vector = ir.VectorType(ir.FloatType(), TILE_COLUMNS)
        lanes = ir.Constant(ir.VectorType(ir.IntType(32), TILE_COLUMNS), None)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{TILE_COLUMNS}f32"
        )

        def address(array: Any, line: Any, width: Any, offset: Any) -> Any:
            return builder.gep(array.data, [builder.add(builder.mul(line, width), offset)])

        def panel_line(line: Any) -> Any:
            start = address(panel, line, whole(TILE_COLUMNS), whole(0))
            return builder.load(builder.bitcast(start, vector.as_pointer()), align=4)

        lines = [builder.add(row, whole(offset)) for offset in range(TILE_ROWS)]
        sums = [cgutils.alloca_once_value(builder, panel_line(whole(0))) for _ in lines]
        with cgutils.for_range(builder, inputs) as loop:
            weights = panel_line(builder.add(loop.index, whole(1)))
            for line, total in zip(lines, sums, strict=True):
                value = builder.load(address(rows, line, inputs, loop.index))
                spread = builder.insert_element(ir.Constant(vector, ir.Undefined), value, ir.IntType(32)(0))
                spread = builder.shuffle_vector(spread, spread, lanes)
                builder.store(builder.call(multiply_add, [spread, weights, builder.load(total)]), total)
        for line, total in zip(lines, sums, strict=True):
            target = builder.bitcast(address(out, line, outputs, column), vector.as_pointer())
            builder.store(builder.load(total), target, align=4)

    return types.void(rows, panel, out, types.intp, types.intp), generate


@kernel
def new_rows(count: int, width: int) -> np.ndarray:
    """Room for `count` inputs of `linear`, rounded up to whole tiles."""
    rows = np.empty((-(-count // TILE_ROWS) * TILE_ROWS, width), np.float32)
    rows[count:] = 0
    return rows


@kernel
def linear(rows: np.ndarray, layer: np.ndarray, relu: bool) -> np.ndarray:
    """`rows` comes from `new_rows` or from this function. The result is padded to whole tiles of columns."""
    out = np.empty((len(rows), len(layer) * TILE_COLUMNS), np.float32)
    for tile in range(len(layer)):
        panel = layer[tile]
        for row in range(0, len(rows), TILE_ROWS):
            _tile(rows, panel, out, row, tile * TILE_COLUMNS)
    if relu:
        flat = out.reshape(-1)
        for index in range(len(flat)):
            flat[index] = max(flat[index], np.float32(0))
    return out


@inlined
def copy_run(source: np.ndarray, start: int, target: np.ndarray, at: int, length: int) -> None:
    """Between flat arrays. Unsigned indices spare the checks for negative ones, so the loop is vectorised."""
    for index in range(np.uint64(length)):
        target[np.uint64(at) + index] = source[np.uint64(start) + index]
