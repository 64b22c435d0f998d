"""Results remembered by their inputs. Games draw the same few things again and again."""

import itertools

import numpy as np

from ocperception.kernels.block import Block, FloatRows, WordRows, Words
from ocperception.kernels.compiling import subkernel
from ocperception.perception.cpu.vectors import aligned_zeros, prefetch

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FIRST_AGES = itertools.count(1 << 40, 1 << 40)


class Memo(Block):
    """Entry 0 has no key, and its value is the zeros around a frame."""

    keys: WordRows
    values: FloatRows
    table: Words
    """Entries, by the digests of their keys."""
    count: int
    limit: int
    age: int
    """It changes when the memo is cleared, and no two memos have the same."""


def new_memo(limit: int, room: int, length: int, width: int) -> Memo:
    """It is full at `limit` entries, and has `room` for more, so that a frame can be finished."""
    size = limit + room + 1
    keys, table = np.zeros((size, length), np.uint32), np.zeros(1 << (size * 3 // 2).bit_length(), np.uint32)
    return Memo(keys=keys, values=aligned_zeros(size, width), table=table, count=1, limit=limit, age=next(_FIRST_AGES))


@subkernel
def clear_if(memo: Memo, must: bool) -> bool:
    """Clear it if it is full or `must` be, and tell whether it was."""
    if not must and memo.count <= memo.limit:
        return False
    for place in range(len(memo.table)):
        memo.table[place] = 0
    memo.count, memo.age = 1, memo.age + 1
    return True


@subkernel
def find(memo: Memo, found: np.ndarray, count: int) -> None:
    """Fill `found` with the entries of the `count` keys that have been written into the next free entries.

    New keys get the next entries, as yet without values. Keys are compared in full, so no result depends on a memo.
    """
    keys, table = memo.keys, memo.table
    first, mask, length = np.uint64(memo.count), np.uint64(len(table) - 1), np.uint64(keys.shape[1])
    # Waiting for memory is most of the cost, so all keys go through each step together.
    for index in range(np.uint64(count)):
        mixed = np.uint64(0)
        for word in range(length):
            mixed = (mixed << np.uint64(7) | mixed >> np.uint64(57)) + keys[first + index, word] * _MIXER
        found[index] = (mixed ^ mixed >> np.uint64(32)) * _MIXER >> np.uint64(32)
        prefetch(table, found[index] & mask)
    for index in range(np.uint64(count)):
        prefetch(keys, (table[found[index] & mask] & mask) * length)
    fresh = first
    for index in range(np.uint64(count)):
        # The digest's spare bits lie beside the entry, which saves fetching most keys that differ.
        place, tag, difference = found[index] & mask, found[index] & ~mask, np.uint32(1)
        while difference and table[place]:
            entry = table[place] ^ tag
            if entry <= mask:
                difference = np.uint32(0)
                for word in range(length):
                    difference |= keys[entry, word] ^ keys[first + index, word]
                found[index] = entry
            place = place + np.uint64(1) & mask
        if difference:
            for word in range(length):
                keys[fresh, word] = keys[first + index, word]
            table[place], found[index] = tag | fresh, fresh
            fresh += np.uint64(1)
    memo.count = int(fresh)
