"""Results remembered by their inputs. Games draw the same few things again and again."""

import itertools
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ocperception.kernels.block import Block, FloatRows, WordRows, Words
from ocperception.kernels.compiling import subkernel
from ocperception.perception.cpu.vectors import LANES, WHOLE, Emitter, aligned_empty, prefetch

_MIXERS = 0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x27D4EB2F165667C5
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FIRST_AGES = itertools.count(1 << 40, 1 << 40)


class Memo(Block):
    """Entry 0 has no key, and its value is the zeros around a frame."""

    keys: WordRows
    """Padded with zeros to at least `LANES`."""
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
    keys, values = np.zeros((size, max(length, LANES)), np.uint32), aligned_empty(size, width)
    table, values[0] = np.zeros(1 << (size * 3 // 2).bit_length(), np.uint32), 0
    return Memo(keys=keys, values=values, table=table, count=1, limit=limit, age=next(_FIRST_AGES))


def _fold(emit: Emitter, step: Any) -> Any:
    """Carry `LANES` words through `step(words, *places)`, along the given rows of the keys. The last may overlap."""
    builder, (keys, *rows) = emit.builder, emit.arguments
    last = builder.sub(emit.length(keys, 1), WHOLE(LANES))
    total = cgutils.alloca_once_value(builder, emit.spread(keys.data.type.pointee(0)))

    def take(column: Any) -> None:
        builder.store(step(builder.load(total), *(emit.step(emit.row(keys, row), column) for row in rows)), total)

    with cgutils.for_range_slice(builder, WHOLE(0), last, WHOLE(LANES)) as (column, _):
        take(column)
    take(last)
    return builder.load(total)


@intrinsic
def _digest(typing_context: Any, keys: Any, row: Any) -> Any:
    def generate(*call: Any) -> Any:
        emit, builder = Emitter(*call), call[1]
        odd = emit.spread(emit.arguments[0].data.type.pointee(0x2545F491))
        words = _fold(emit, lambda total, place: builder.add(builder.mul(total, odd), emit.load(place)))
        pairs, mixed = builder.bitcast(words, emit.spread(WHOLE(0), LANES // 2).type), WHOLE(0)
        for lane, mixer in enumerate(_MIXERS):
            mixed = builder.add(mixed, builder.mul(builder.extract_element(pairs, WHOLE(lane)), WHOLE(mixer)))
        return mixed

    return types.uint64(keys, types.uint64), generate


@intrinsic
def _differ(typing_context: Any, keys: Any, one: Any, other: Any) -> Any:
    def generate(*call: Any) -> Any:
        emit, builder = Emitter(*call), call[1]
        words = _fold(emit, lambda total, *places: builder.or_(total, builder.xor(*map(emit.load, places))))
        return builder.icmp_unsigned("!=", emit.bits([builder.icmp_unsigned("!=", words, words.type(None))]), WHOLE(0))

    return types.boolean(keys, types.uint64, types.uint64), generate


@intrinsic
def _copy(typing_context: Any, keys: Any, source: Any, target: Any) -> Any:
    def generate(*call: Any) -> None:
        emit = Emitter(*call)

        def move(total: Any, source: Any, target: Any) -> Any:
            emit.store(emit.load(source), target)
            return total

        _fold(emit, move)

    return types.void(keys, types.uint64, types.uint64), generate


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
        mixed = _digest(keys, first + index)
        found[index] = (mixed ^ mixed >> np.uint64(32)) * _MIXER >> np.uint64(32)
        prefetch(table, found[index] & mask)
    for index in range(np.uint64(count)):
        prefetch(keys, (table[found[index] & mask] & mask) * length)
    fresh = first
    for index in range(np.uint64(count)):
        # The digest's spare bits lie beside the entry, which saves fetching most keys that differ.
        place, tag, is_new = found[index] & mask, found[index] & ~mask, True
        while is_new and table[place]:
            entry = table[place] ^ tag
            if entry <= mask:
                found[index], is_new = entry, _differ(keys, entry, first + index)
            place = place + np.uint64(1) & mask
        if is_new:
            _copy(keys, first + index, fresh)
            table[place], found[index] = tag | fresh, fresh
            fresh += np.uint64(1)
    memo.count = int(fresh)
