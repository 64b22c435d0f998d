"""Results remembered by their inputs. Games draw the same few things again and again."""

import numpy as np

from ocperception.core.kernel import subkernel
from ocperception.perception.cpu.matmul import aligned_zeros

Memo = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Keys (entries, length) uint32, their values (entries, width) float32, and a hash table of entries.

The table's last item is the next free entry. Entry 0 has no key, and its value is the zeros around a frame. A plain
tuple, since numba takes far longer to recognise a named one.
"""
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def new_memo(entries: int, length: int, width: int) -> Memo:
    """It counts as full at `entries`, and has room for as many again, so that a frame can be finished."""
    size = 2 << entries.bit_length() - (entries.bit_count() == 1)
    memo = np.zeros((size, length), np.uint32), aligned_zeros((size, width)), np.zeros(size + 1, np.uint32)
    memo[2][-1] = 1
    return memo


def clear(memo: Memo) -> None:
    memo[2][:-1] = 0
    memo[2][-1] = 1


@subkernel
def next_entry(table: np.ndarray) -> int:
    return np.int64(table[len(table) - 1])  # type: ignore[return-value]


@subkernel
def is_full(table: np.ndarray) -> bool:
    return 2 * table[len(table) - 1] >= len(table) - 1


@subkernel
def find(keys: np.ndarray, table: np.ndarray) -> np.uint32:
    """The entry of the key that has been written into the next free one. A new key stays there, as yet without value.

    Keys are compared in full, so a memo never changes a result.
    """
    fresh, mask, mixed = table[len(table) - 1], np.uint32(len(table) - 2), np.uint64(0)
    for word in range(np.uint64(keys.shape[1])):
        mixed = (mixed ^ keys[fresh, word] ^ mixed >> np.uint64(32)) * _MIXER
    digest = np.uint32(mixed >> np.uint64(32))
    # The digest's spare bits lie beside the entry, which saves fetching most keys that differ.
    place, tag = digest & mask, digest & ~mask
    while table[place]:
        entry = table[place] ^ tag
        if entry <= mask:
            difference = np.uint32(0)
            for word in range(np.uint64(keys.shape[1])):
                difference |= keys[entry, word] ^ keys[fresh, word]
            if not difference:
                return np.uint32(entry)
        place = place + np.uint32(1) & mask
    table[place], table[len(table) - 1] = tag | fresh, fresh + 1
    return np.uint32(fresh)
