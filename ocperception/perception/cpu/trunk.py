"""The convolutions, brought up to date with a new frame.

Each feature map is (rows, columns, channels) inside a border of zeros, `border` cells wide, with its channels
`padded`. Lists of changed cells are (count, 2) arrays of row and column, without the border.
"""

import numpy as np

from ocperception.core.architecture import CELL
from ocperception.core.kernel import kernel
from ocperception.perception.cpu.changes import CELL_BYTES, note, take_frame
from ocperception.perception.cpu.matmul import TILE_COLUMNS, apply_layer, square_taps


@kernel
def update_maps(
    frame: np.ndarray,
    seen: np.ndarray,
    everything: bool,
    maps: tuple[np.ndarray, ...],
    border: int,
    logits: np.ndarray,
    occupied: np.ndarray,
    fine_layer: np.ndarray,
    trunk_layers: tuple[np.ndarray, ...],
    presence_layer: np.ndarray,
    dilations: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the changed cells of the first and the last map.

    `seen` holds the last frame, padded, as (rows, bytes). With `everything`, nothing older is reused.
    """
    fine = take_frame(frame, seen, everything)
    _update_fine(seen, fine, maps[0], border, fine_layer)
    changed = _convolve(maps[0], fine, maps[1], border, trunk_layers[0], 4, 2, 1)
    for depth in range(1, len(trunk_layers)):
        dilation = dilations[depth - 1]
        changed = _convolve(maps[depth], changed, maps[depth + 1], border, trunk_layers[depth], 3, 1, dilation)
    last = maps[len(trunk_layers)]
    found = np.empty((len(changed), len(presence_layer) * TILE_COLUMNS), np.float32)
    starts, places = positions(last, changed, border, 1), np.arange(len(changed)) * found.shape[1]
    apply_layer(last, starts, square_taps(last, 1, 1), presence_layer, found, places, False)
    for index in range(np.uint64(len(changed))):
        y, x, reports = np.uint64(changed[index, 0]), np.uint64(changed[index, 1]), False
        for own in range(np.uint64(logits.shape[2])):
            logits[y, x, own] = found[index, own]
            reports |= found[index, own] > 0
        occupied[y, x] = reports
    return fine, changed


@kernel
def positions(features: np.ndarray, cells: np.ndarray, origin: int, stride: int) -> np.ndarray:
    """Where each of `cells` begins in the flattened map, whose cell (0, 0) is in row and column `origin`."""
    found = np.empty(len(cells), np.int64)
    for index in range(np.uint64(len(cells))):
        y, x = origin + stride * cells[index, 0], origin + stride * cells[index, 1]
        found[index] = (y * features.shape[1] + x) * features.shape[2]
    return found


@kernel
def _update_fine(seen: np.ndarray, cells: np.ndarray, target: np.ndarray, border: int, layer: np.ndarray) -> None:
    rows = np.empty((len(cells), CELL, CELL_BYTES), np.float32)
    for index in range(np.uint64(len(cells))):
        top, left = np.uint64(cells[index, 0] * CELL), np.uint64(cells[index, 1] * CELL_BYTES)
        for line in range(np.uint64(CELL)):
            for byte in range(np.uint64(CELL_BYTES)):
                rows[index, line, byte] = seen[top + line, left + byte]
    starts = np.arange(len(cells)) * (CELL * CELL_BYTES)
    apply_layer(rows, starts, np.zeros(1, np.int64), layer, target, positions(target, cells, border, 1), True)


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
) -> np.ndarray:
    """Recompute the cells of `target` that read a `changed` cell, and list them."""
    marks = np.zeros((target.shape[0] - 2 * border, target.shape[1] - 2 * border), np.bool_)
    cells, count = np.empty((marks.size, 2), np.int32), 0
    shift = stride - 1  # The stride is 1 or 2.
    for index in range(len(changed)):
        for tap_y in range(size):
            y = changed[index, 0] + dilation * (1 - tap_y)
            if y & shift or not 0 <= y >> shift < marks.shape[0]:
                continue
            for tap_x in range(size):
                x = changed[index, 1] + dilation * (1 - tap_x)
                if not x & shift and 0 <= x >> shift < marks.shape[1]:
                    count = note(marks, cells, count, y >> shift, x >> shift)
    cells = cells[:count]
    starts, places = positions(source, cells, border - dilation, stride), positions(target, cells, border, 1)
    apply_layer(source, starts, square_taps(source, size, dilation), layer, target, places, True)
    return cells
