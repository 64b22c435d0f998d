"""Brings the cells of one layer up to date.

A cell holds an entry of its layer's memo. It is stale once one of its inputs has changed, and makes its readers stale
in turn. Only entries that are new have to be computed.
"""

import numpy as np

from ocperception.core.architecture import CELL
from ocperception.core.kernel import subkernel
from ocperception.perception.cpu.memo import find

_CELL_WORDS = 3 * CELL // 4


@subkernel
def find_patches(
    seen: np.ndarray, keys: np.ndarray, table: np.ndarray, readers: np.ndarray, entries: np.ndarray, stale: np.ndarray
) -> None:
    """For the fine layer, whose keys are pixels. `seen` is the frame as (rows, words)."""
    columns, one = np.uint64(seen.shape[1] // _CELL_WORDS), np.uint64(1)
    for index in range(np.uint64(len(readers))):
        if stale[index + one]:
            top, left = index // columns * np.uint64(CELL), index % columns * np.uint64(_CELL_WORDS)
            fresh = table[len(table) - 1]
            for line in range(np.uint64(CELL)):
                for word in range(np.uint64(_CELL_WORDS)):
                    keys[fresh, line * np.uint64(_CELL_WORDS) + word] = seen[top + line, left + word]
            entries[index + one], stale[index + one] = find(keys, table), False
            for reader in range(np.uint64(readers.shape[1])):
                stale[readers[index, reader]] = True


@subkernel
def unpack_patches(keys: np.ndarray, first: int, rows: np.ndarray) -> None:
    """The bytes of the keys from `first` on, as numbers."""
    for row in range(len(rows)):
        for word in range(keys.shape[1]):
            for byte in range(4):
                rows[row, 4 * word + byte] = keys[first + row, word] >> 8 * byte & 255


@subkernel
def find_cells(
    first: int,
    inputs: np.ndarray,
    keys: np.ndarray,
    table: np.ndarray,
    readers: np.ndarray,
    entries: np.ndarray,
    stale: np.ndarray,
) -> None:
    """For a layer of the trunk, whose keys are the entries of a cell's inputs."""
    for index in range(np.uint64(len(inputs))):
        cell = np.uint64(first) + index
        if stale[cell]:
            fresh = table[len(table) - 1]
            for tap in range(np.uint64(inputs.shape[1])):
                keys[fresh, tap] = entries[inputs[index, tap]]
            entries[cell], stale[cell] = find(keys, table), False
            for reader in range(np.uint64(readers.shape[1])):
                stale[readers[index, reader]] = True
