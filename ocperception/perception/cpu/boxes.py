"""From the trunk's features to the boxes of proposals, by the rules of `Space.detect`.

The where head's first layer is the sum of two parts: one reads the window of fine features around a cell, and one reads
the trunk. A box is kept until one of its inputs changes.
"""

import math

import numpy as np

from ocperception.core.architecture import CELL, MAX_LOG_SCALE
from ocperception.core.kernel import subkernel
from ocperception.perception.cpu.memo import find

WINDOW, TRUNK, KIND = range(3)
"""The key of the head's output: two entries, and which of its trunk cell's proposals it is for."""


@subkernel
def take_logits(
    known: np.ndarray,
    entries: np.ndarray,
    stale: np.ndarray,
    logits: np.ndarray,
    occupied: np.ndarray,
    has_box: np.ndarray,
) -> None:
    """Give the head's stale cells the `known` logits of their entries in the trunk's last layer."""
    cells, per_cell = np.uint64(len(occupied)), np.uint64(len(logits) // len(occupied))
    head = np.uint64(len(stale)) - cells
    for index in range(cells):
        if stale[head + index]:
            entry, reports = entries[head - cells + index], False
            for kind in range(per_cell):
                logits[index * per_cell + kind], has_box[index * per_cell + kind] = known[entry, kind], False
                reports |= known[entry, kind] > 0
            occupied[index], stale[head + index] = reports, False


@subkernel
def choose(logits: np.ndarray, occupied: np.ndarray, anchors: np.ndarray, limit: int, proposals: np.ndarray) -> int:
    """List the proposals that report an object, in ascending order, and return their number."""
    per_cell, count = len(logits) // len(occupied), 0
    for cell in range(len(occupied)):
        if occupied[cell]:
            for proposal in range(np.uint64(cell * per_cell), np.uint64((cell + 1) * per_cell)):
                if logits[proposal] > 0 and anchors[proposal, 2] > 0:
                    proposals[count] = proposal
                    count += 1
    if count <= limit:
        return count
    # Positive floats are ordered like their bits, so the lowest logit to keep is found a bit at a time.
    lowest = above = 0
    for bit in range(30, -1, -1):
        reached = 0
        for index in range(count):
            reached += np.float32(logits[proposals[index]]).view(np.int32) >= lowest + (1 << bit)
        if reached >= limit:
            lowest += 1 << bit
        else:
            above = reached
    kept, ties = 0, limit - above
    for index in range(count):
        proposals[kept], rank = proposals[index], np.float32(logits[proposals[index]]).view(np.int32)
        kept += rank > lowest or (rank == lowest and ties > 0)
        ties -= rank == lowest
    return kept


@subkernel
def find_boxes(
    proposals: np.ndarray,
    has_box: np.ndarray,
    windows: np.ndarray,
    entries: np.ndarray,
    window_keys: np.ndarray,
    window_table: np.ndarray,
    keys: np.ndarray,
    table: np.ndarray,
    found: np.ndarray,
) -> None:
    """Write into `found` the entry of the head's output for each proposal that lacks a box."""
    cells = len(windows) // 4
    anchors, trunk = np.uint32(len(has_box) // len(windows)), len(entries) - 2 * cells
    for index in range(len(proposals)):
        proposal = proposals[index]
        if not has_box[proposal]:
            place, fresh = proposal // anchors, window_table[len(window_table) - 1]
            for tap in range(np.uint64(windows.shape[1])):
                window_keys[fresh, tap] = entries[windows[place, tap]]
            fresh = table[len(table) - 1]
            keys[fresh, WINDOW], keys[fresh, TRUNK] = find(window_keys, window_table), entries[trunk + place // 4]
            keys[fresh, KIND] = proposal % (4 * anchors)
            found[index] = find(keys, table)


@subkernel
def head_inputs(keys: np.ndarray, trunk: np.ndarray, kinds: int, rows: np.ndarray) -> None:
    """For each key, its trunk features and then its kind, one-hot."""
    channels = np.uint64(rows.shape[1] - kinds)
    for row in range(len(rows)):
        for channel in range(channels):
            rows[row, channel] = trunk[keys[row, TRUNK], channel]
        for kind in range(np.uint64(kinds)):
            rows[row, channels + kind] = kind == keys[row, KIND]


@subkernel
def add_windows(keys: np.ndarray, windows: np.ndarray, hidden: np.ndarray) -> None:
    for row in range(len(hidden)):
        window = keys[row, WINDOW]
        for unit in range(np.uint64(hidden.shape[1])):
            total = hidden[row, unit] + windows[window, unit]
            hidden[row, unit] = total if total > 0 else np.float32(0)


@subkernel
def place_boxes(
    proposals: np.ndarray,
    found: np.ndarray,
    where: np.ndarray,
    anchors: np.ndarray,
    boxes: np.ndarray,
    has_box: np.ndarray,
) -> None:
    for index in range(len(proposals)):
        proposal, entry = proposals[index], found[index]
        if not has_box[proposal]:
            for axis in range(2):
                center = (np.float64(anchors[proposal, axis]) + 0.5 + where[entry, axis]) * CELL
                scale = math.exp(min(max(np.float64(where[entry, axis + 2]), -MAX_LOG_SCALE), MAX_LOG_SCALE))
                half = anchors[proposal, axis + 2] * scale / 2
                boxes[proposal, axis], boxes[proposal, axis + 2] = center - half, center + half
            has_box[proposal] = True
