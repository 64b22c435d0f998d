"""From the trunk's features to the boxes of proposals, by the rules of `Space.detect`.

The where head's first layer is the sum of three parts: for the window of fine features around a cell, for the trunk,
and for the kind of proposal. A box is kept until one of its inputs changes.
"""

import math

import numpy as np

from ocperception.core.architecture import CELL, MAX_LOG_SCALE, TRUNK_CELL
from ocperception.kernels.compiling import subkernel
from ocperception.perception.cpu.matmul import add_rows, add_three, apply_layer, apply_narrow
from ocperception.perception.cpu.memo import find
from ocperception.perception.cpu.memory import LOGIT, WEIGHT, Memory, forget_taps
from ocperception.perception.cpu.stream import Stream
from ocperception.perception.cpu.trunk import gather
from ocperception.perception.cpu.vectors import lowest_bit, prefetch_row

KIND_BITS = 5
"""A listed proposal is its trunk cell, and in these low bits which of the cell's it is."""
KIND_MASK = (1 << KIND_BITS) - 1


@subkernel
def ballot_of(stream: Stream, proposal: int) -> int:
    return np.uint64((proposal >> KIND_BITS) * len(stream.wiring.anchors) + (proposal & KIND_MASK))  # type: ignore


@subkernel
def choose(stream: Stream, chosen: np.ndarray) -> int:
    """List the proposals that report an object, in ascending order, and return their number."""
    count, limit = 0, stream.wiring.max_proposals
    for cell in range(len(stream.reporting)):
        bits = np.int64(stream.reporting[cell])
        while bits:
            chosen[np.uint64(count)] = cell << KIND_BITS | lowest_bit(bits)
            bits &= bits - 1
            count += 1
    if count <= limit:
        return count
    # Positive floats are ordered like their bits, so the lowest logit to keep is found a bit at a time.
    lowest = above = 0
    for bit in range(30, -1, -1):
        reached = 0
        for index in range(count):
            reached += _rank(stream, chosen[index]) >= lowest + (1 << bit)
        if reached >= limit:
            lowest += 1 << bit
        else:
            above = reached
    kept, ties = 0, limit - above
    for index in range(count):
        chosen[kept], rank = chosen[index], _rank(stream, chosen[index])
        kept += rank > lowest or (rank == lowest and ties > 0)
        ties -= rank == lowest
    return kept


@subkernel
def _rank(stream: Stream, proposal: int) -> int:
    return np.float32(stream.ballots[ballot_of(stream, proposal), LOGIT]).view(np.int32)  # type: ignore[return-value]


@subkernel
def update_windows(stream: Stream, memory: Memory, count: int) -> int:
    """List the chosen proposals that lack a box as `wanted`, find their windows, and return their number."""
    memo, windows, anchors = memory.windows, stream.wiring.windows, np.uint32(len(stream.wiring.anchors) // 4)
    wanted, asked, old = 0, 0, memo.count
    for index in range(count):
        proposal = memory.chosen[index]
        if stream.boxed[proposal >> KIND_BITS] >> (proposal & KIND_MASK) & 1:
            continue
        memory.wanted[wanted], cell = proposal, np.uint32(ballot_of(stream, proposal)) // anchors
        wanted += 1
        if not stream.windows[cell]:
            stream.windows[cell], memory.listed[asked] = 1, cell  # So that it is asked for once.
            for tap in range(windows.shape[1]):
                memo.keys[np.uint64(old + asked), tap] = stream.entries[windows[cell, tap]]
            asked += 1
    find(memo, memory.found, asked)
    for index in range(asked):
        stream.windows[memory.listed[index]] = memory.found[index]
    picks, weights = memory.picks[: windows.shape[1]], memory.weights
    for entry in range(old, memo.count):
        if memory.tap_count + len(picks) > len(memory.taps):
            forget_taps(memory)
        for tap in range(len(picks)):
            fine = memo.keys[entry, tap]
            if not memory.tap_rows[fine, tap]:
                layer, memory.tap_rows[fine, tap] = weights.window[tap], memory.tap_count
                apply_layer(layer, memory.fine_features[fine], memory.taps[memory.tap_count])
                memory.tap_count += 1
            picks[tap] = memory.tap_rows[fine, tap]
            prefetch_row(memory.taps, picks[tap])
        add_rows(memory.taps, picks, memo.values[entry])
    return wanted


@subkernel
def update_boxes(stream: Stream, memory: Memory, count: int) -> None:
    """Give the wanted proposals their ballots. Most hidden units are zero, so a memo would save nothing."""
    wiring, head, depth, picks = stream.wiring, memory.weights.head, len(memory.layers), memory.picks[:9]
    anchors, columns, last = np.uint32(len(wiring.anchors) // 4), np.uint32(wiring.columns), -1
    shared, lower, upper, windows = memory.shared, memory.lower, memory.upper, memory.windows.values
    for index in range(count):
        memory.found[index] = stream.windows[np.uint32(ballot_of(stream, memory.wanted[index])) // anchors]
        prefetch_row(windows, memory.found[index])
    for index in range(count):
        proposal = memory.wanted[index]
        cell, kind = np.uint32(proposal >> KIND_BITS), np.uint32(proposal & KIND_MASK)
        if cell != last:
            for tap in range(9):
                picks[tap] = stream.entries[wiring.layers[depth].inputs[cell, tap]]
            gather(memory, depth - 1, picks)
            apply_layer(head[0], memory.inputs, shared)
            last = int(cell)
        add_three(shared, windows[memory.found[index]], memory.weights.kinds[kind], lower)
        apply_layer(head[1], lower, upper)
        apply_narrow(upper, head[2].weights, head[2].bias, lower)
        ballot, anchor = stream.ballots[ballot_of(stream, proposal)], wiring.anchors[kind]
        for axis in range(2):
            center = (anchor[axis] + 0.5 + lower[axis]) * CELL + (
                cell // columns if axis else cell % columns
            ) * TRUNK_CELL
            half = anchor[axis + 2] * math.exp(np.float32(min(max(lower[axis + 2], -MAX_LOG_SCALE), MAX_LOG_SCALE))) / 2
            ballot[axis], ballot[axis + 2] = center - half, center + half
        ballot[WEIGHT] = 1 / (1 + math.exp(-ballot[LOGIT]))
        stream.boxed[cell] |= 1 << kind
