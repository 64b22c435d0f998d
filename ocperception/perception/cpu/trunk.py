"""Brings the cells of one layer up to date.

A cell holds an entry of its layer's memo. It is stale once one of its inputs has changed, and makes its readers stale
in turn. Only entries that are new have to be computed.
"""

import numpy as np

from ocperception.core.architecture import CELL
from ocperception.core.kernel import subkernel

_CELL_WORDS = 3 * CELL // 4


@subkernel
def list_stale(stale: np.ndarray, cells: np.ndarray) -> int:
    """Move a layer's `stale` cells into the list `cells`, and return their number."""
    count = np.uint64(0)
    for cell in range(len(stale)):
        cells[count] = cell
        count += np.uint64(stale[cell])
        stale[cell] = False
    return np.int64(count)  # type: ignore[return-value]


@subkernel
def patch_keys(seen: np.ndarray, cells: np.ndarray, keys: np.ndarray) -> None:
    """For the fine layer, whose keys are pixels. `seen` is the frame as (rows, words)."""
    columns = np.uint32(seen.shape[1] // _CELL_WORDS)
    for index in range(len(cells)):
        row = np.uint32(cells[index] // columns)
        top, left = row * np.uint64(CELL), (cells[index] - row * columns) * np.uint64(_CELL_WORDS)
        for line in range(np.uint64(CELL)):
            for word in range(np.uint64(_CELL_WORDS)):
                keys[index, line * np.uint64(_CELL_WORDS) + word] = seen[top + line, left + word]


@subkernel
def unpack_patches(keys: np.ndarray, rows: np.ndarray) -> None:
    """The bytes of the keys, as numbers."""
    for row in range(len(rows)):
        for word in range(keys.shape[1]):
            for byte in range(4):
                rows[row, 4 * word + byte] = keys[row, word] >> 8 * byte & 255


@subkernel
def input_keys(inputs: np.ndarray, entries: np.ndarray, cells: np.ndarray, keys: np.ndarray) -> None:
    """For the other layers, whose keys are the entries of a cell's inputs."""
    for index in range(len(cells)):
        cell = cells[index]
        for tap in range(inputs.shape[1]):
            keys[index, tap] = entries[inputs[cell, tap]]


@subkernel
def settle(cells: np.ndarray, found: np.ndarray, readers: np.ndarray, entries: np.ndarray, stale: np.ndarray) -> None:
    """Give `cells` the entries `found`. `entries` are the layer's own, and `stale` covers all layers."""
    for index in range(len(cells)):
        cell = cells[index]
        entries[cell] = found[index]
        for reader in range(readers.shape[1]):
            stale[readers[cell, reader]] = True
