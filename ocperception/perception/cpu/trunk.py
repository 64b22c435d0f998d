"""The convolutions, brought up to date with a new frame.

Each feature map is (rows, columns, channels) inside a border of zeros, `border` cells wide. Lists of changed cells
are (count, 2) arrays of row and column, without the border.
"""

import numpy as np

from ocperception.core.architecture import CELL
from ocperception.perception.cpu.matmul import copy_run, linear, new_rows
from ocperception.perception.kernel import kernel

_CELL_BYTES = 3 * CELL
_CHUNK = 32
"""Cells a matrix product: few enough for their inputs to stay in the processor's nearest caches."""


@kernel
def update_maps(
    frame: np.ndarray,
    seen: np.ndarray,
    everything: bool,
    maps: tuple[np.ndarray, ...],
    border: int,
    logits: np.ndarray,
    fine_layer: np.ndarray,
    trunk_layers: tuple[np.ndarray, ...],
    presence_layer: np.ndarray,
    dilations: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the changed cells of the first and the last map.

    `seen` holds the last frame, padded, as (rows, bytes). With `everything`, nothing older is reused.
    """
    fine = _update_fine(seen, _take_frame(frame, seen, everything), maps[0], border, fine_layer, everything)
    changed = _convolve(maps[0], fine, maps[1], border, trunk_layers[0], 4, 2, 1, everything)
    for depth in range(1, len(trunk_layers)):
        dilation = dilations[depth - 1]
        changed = _convolve(
            maps[depth], changed, maps[depth + 1], border, trunk_layers[depth], 3, 1, dilation, everything
        )
    last = maps[len(trunk_layers)]
    _store(
        linear(_gather(last, changed, border, 1, 1, 1), presence_layer, False),
        changed,
        logits,
        0,
        np.empty(len(changed), np.bool_),
    )
    return fine, changed


@kernel
def _take_frame(frame: np.ndarray, seen: np.ndarray, everything: bool) -> np.ndarray:
    """Copy `frame` (rows, bytes) into `seen`, and list the fine cells in which they differed."""
    marks = np.full((len(seen) // CELL, seen.shape[1] // _CELL_BYTES), everything)
    width = np.uint64(frame.shape[1])
    for y in range(np.uint64(len(frame))):
        difference = np.uint8(0)
        for x in range(width):
            difference = np.uint8(difference | (frame[y, x] ^ seen[y, x]))
        if not difference:
            continue
        for cell in range(np.uint64(frame.shape[1] // _CELL_BYTES)):
            difference = np.uint8(0)
            for x in range(np.uint64(_CELL_BYTES)):
                at = cell * np.uint64(_CELL_BYTES) + x
                difference = np.uint8(difference | (frame[y, at] ^ seen[y, at]))
            if difference:
                marks[y // np.uint64(CELL), cell] = True
        if frame.shape[1] % _CELL_BYTES:
            marks[y // np.uint64(CELL), frame.shape[1] // _CELL_BYTES] = True
        for x in range(width):
            seen[y, x] = frame[y, x]
    return _listed(marks)


@kernel
def _listed(marks: np.ndarray) -> np.ndarray:
    cells = np.empty((marks.size, 2), np.int32)
    count = 0
    for row in range(marks.shape[0]):
        for column in range(marks.shape[1]):
            if marks[row, column]:
                cells[count, 0], cells[count, 1] = row, column
                count += 1
    return cells[:count]


@kernel
def _update_fine(
    seen: np.ndarray, cells: np.ndarray, target: np.ndarray, border: int, layer: np.ndarray, everything: bool
) -> np.ndarray:
    rows = new_rows(len(cells), CELL * _CELL_BYTES)
    source, flat = seen.reshape(-1), rows.reshape(-1)
    for index in range(len(cells)):
        for line in range(CELL):
            start = (cells[index, 0] * CELL + line) * seen.shape[1] + cells[index, 1] * _CELL_BYTES
            copy_run(source, start, flat, (index * CELL + line) * _CELL_BYTES, _CELL_BYTES)
    differs = np.empty(len(cells), np.bool_)
    _store(linear(rows, layer, True), cells, target, border, differs)
    return cells if everything else _kept(cells, differs)


@kernel
def _convolve(
    source: np.ndarray,
    changed: np.ndarray,
    target: np.ndarray,
    border: int,
    layer: np.ndarray,
    size: int,
    stride: int,
    dilation: int,
    everything: bool,
) -> np.ndarray:
    """Recompute the cells of `target` that read a `changed` cell, and list those whose features changed."""
    marks = np.zeros((target.shape[0] - 2 * border, target.shape[1] - 2 * border), np.bool_)
    shift = stride - 1  # The stride is 1 or 2.
    for index in range(len(changed)):
        for tap_y in range(size):
            y = changed[index, 0] + dilation * (1 - tap_y)
            if y & shift or not 0 <= y >> shift < marks.shape[0]:
                continue
            for tap_x in range(size):
                x = changed[index, 1] + dilation * (1 - tap_x)
                if not x & shift and 0 <= x >> shift < marks.shape[1]:
                    marks[y >> shift, x >> shift] = True
    cells = _listed(marks)
    differs = np.empty(len(cells), np.bool_)
    for start in range(0, len(cells), _CHUNK):
        chunk = cells[start : start + _CHUNK]
        rows = _gather(source, chunk, border - dilation, size, stride, dilation)
        _store(linear(rows, layer, True), chunk, target, border, differs[start : start + _CHUNK])
    return cells if everything else _kept(cells, differs)


@kernel
def _gather(source: np.ndarray, cells: np.ndarray, origin: int, size: int, stride: int, dilation: int) -> np.ndarray:
    """One row for each cell: the features under its kernel."""
    _, columns, channels = source.shape
    rows = new_rows(len(cells), size * size * channels)
    features, flat = source.reshape(-1), rows.reshape(-1)
    at = 0
    for index in range(len(cells)):
        for tap_y in range(size):
            y = origin + cells[index, 0] * stride + tap_y * dilation
            start = (y * columns + origin + cells[index, 1] * stride) * channels
            if dilation == 1:
                copy_run(features, start, flat, at, size * channels)
            else:
                for tap_x in range(size):
                    copy_run(features, start + tap_x * dilation * channels, flat, at + tap_x * channels, channels)
            at += size * channels
    return rows


@kernel
def _store(values: np.ndarray, cells: np.ndarray, target: np.ndarray, border: int, differs: np.ndarray) -> None:
    for index in range(np.uint64(len(cells))):
        y, x = np.uint64(cells[index, 0] + border), np.uint64(cells[index, 1] + border)
        different = False
        for channel in range(np.uint64(target.shape[2])):
            different |= target[y, x, channel] != values[index, channel]
            target[y, x, channel] = values[index, channel]
        differs[index] = different


@kernel
def _kept(cells: np.ndarray, keep: np.ndarray) -> np.ndarray:
    count = 0
    for index in range(len(cells)):
        cells[count, 0], cells[count, 1] = cells[index, 0], cells[index, 1]
        count += keep[index]
    return cells[:count]
