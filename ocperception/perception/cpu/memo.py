"""Results remembered by their inputs. Games draw the same few things again and again."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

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


@intrinsic
def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start to fetch an item of the flattened array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data, word = context.make_array(signature.args[0])(context, builder, values[0]).data, ir.IntType(32)
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [address, word(0), word(3), word(1)])  # To read, into every cache, as data.

    return types.void(array, types.intp), generate


@subkernel
def find(keys: np.ndarray, table: np.ndarray, found: np.ndarray) -> None:
    """Fill `found` with the entries of the keys that have been written into the next free entries.

    New keys get the next entries, as yet without values. Keys are compared in full, so no result depends on a memo.
    """
    first, mask, length = np.uint64(table[len(table) - 1]), np.uint64(len(table) - 2), np.uint64(keys.shape[1])
    # Waiting for memory is most of the cost, so all keys go through each step together.
    for index in range(np.uint64(len(found))):
        mixed = np.uint64(0)
        for word in range(length):
            mixed = (mixed << np.uint64(7) | mixed >> np.uint64(57)) + keys[first + index, word] * _MIXER
        found[index] = (mixed ^ mixed >> np.uint64(32)) * _MIXER >> np.uint64(32)
        _prefetch(table, found[index] & mask)
    for index in range(np.uint64(len(found))):
        _prefetch(keys, (table[found[index] & mask] & mask) * length)
    fresh = first
    for index in range(np.uint64(len(found))):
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
    table[len(table) - 1] = fresh
