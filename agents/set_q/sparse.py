"""The network's products, which skip zeros: most inputs and half of all units are, and one object wins each maximum."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from ocperception.kernels.compiling import reordering_kernel
from ocperception.perception.cpu.matmul import sparse_product
from ocperception.perception.cpu.vectors import LANES, RUN, Emitter

OBJECT_UNITS = 2 * RUN
_WIDE = 3 * RUN
UNITS = _WIDE + OBJECT_UNITS
_object_product, _wide_product = sparse_product(OBJECT_UNITS), sparse_product(_WIDE)
_RELU, _LINEAR = np.float32(0), np.float32(-3e38)
"""The least output."""


@reordering_kernel
def multiply(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`rows @ weights`, for padded rows and `UNITS` outputs."""
    products, start = np.empty((len(rows), weights.shape[1]), np.float32), np.zeros(weights.shape[1], np.float32)
    for row in range(len(rows)):
        _wide_product(rows[row], weights, start, products[row], (0, _LINEAR))
    for row in range(len(rows)):
        _object_product(rows[row], weights, start, products[row], (_WIDE, _LINEAR))
    return products


@reordering_kernel
def read_objects(
    objects: np.ndarray, ends: np.ndarray, first: np.ndarray, second: np.ndarray, strongest: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Two layers for each object. The zeros that start each row of `strongest` become its state's maximum.

    Returns the first layer's units, and for each state and unit the object that gave the maximum.
    """
    read, winners = np.empty((len(objects), OBJECT_UNITS), np.float32), np.zeros((len(ends), OBJECT_UNITS), np.int32)
    start, responses = np.zeros(OBJECT_UNITS, np.float32), np.empty(OBJECT_UNITS, np.float32)
    for row in range(len(objects)):
        _object_product(objects[row], first, start, read[row], (0, _RELU))
    for state in range(len(ends)):
        best, winner = strongest[state], winners[state]
        for row in range(ends[state - 1] if state else 0, ends[state]):
            _object_product(read[row], second, start, responses, (0, _RELU))
            for unit in range(OBJECT_UNITS):
                winner[unit] = max(winner[unit], np.int32(row) * np.int32(responses[unit] > best[unit]))
            for unit in range(OBJECT_UNITS):
                best[unit] = max(best[unit], responses[unit])
    return read, winners


@intrinsic
def _add_row(typing_context: Any, target: Any, to: Any, factor: Any, source: Any, of: Any) -> Any:
    """`target[to] += factor * source[of]`, for rows of `OBJECT_UNITS`."""

    def generate(*call: Any) -> None:
        emit = Emitter(*call)
        target, to, factor, source, of = emit.arguments
        for part in range(0, OBJECT_UNITS, LANES):
            place, added = emit.step(emit.row(target, to), part), emit.load(emit.step(emit.row(source, of), part))
            emit.store(emit.multiply_add(emit.spread(factor), added, emit.load(place)), place)

    return types.void(target, types.int64, types.float32, source, types.int64), generate


@reordering_kernel
def back_through_objects(
    error: np.ndarray,
    objects: np.ndarray,
    read: np.ndarray,
    winners: np.ndarray,
    second: np.ndarray,
    of_first: np.ndarray,
    of_second: np.ndarray,
) -> None:
    """Set the gradients of `read_objects`' layers. `error` is zero where no object gave the maximum."""
    by_unit, of_unit, passed = second.T.copy(), np.zeros_like(second), np.zeros_like(read)
    for state in range(len(winners)):
        for unit in range(OBJECT_UNITS):
            if error[state, unit]:
                _add_row(of_unit, unit, error[state, unit], read, winners[state, unit])
                _add_row(passed, winners[state, unit], error[state, unit], by_unit, unit)
    of_first[:], of_second[:], used = 0, of_unit.T, np.empty(len(of_first), np.int64)
    for row in range(len(objects)):
        for unit in range(OBJECT_UNITS):
            passed[row, unit] *= np.float32(read[row, unit] > 0)
        count = 0
        for index in range(len(of_first)):  # Listed first, since a branch here would be mispredicted.
            used[count] = index
            count += objects[row, index] != 0
        for place in range(count):
            _add_row(of_first, used[place], objects[row, used[place]], passed, row)
