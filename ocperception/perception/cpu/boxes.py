"""From the trunk's features to the boxes of proposals, by the rules of `Space.detect`.

The where head's first layer is the sum of two parts: one reads the window of fine features around a cell, and one reads
the trunk. A box is kept until one of its inputs changes.
"""

import math

import numpy as np

from ocperception.core.architecture import CELL, MAX_LOG_SCALE
from ocperception.core.kernel import subkernel

WINDOW, TRUNK, KIND = range(3)
"""The key of the head's output: two entries, and which of its trunk cell's proposals it is for."""


@subkernel
def take_logits(
    cells: np.ndarray,
    entries: np.ndarray,
    known: np.ndarray,
    logits: np.ndarray,
    occupied: np.ndarray,
    has_box: np.ndarray,
) -> None:
    """Give `cells` the `known` logits of their `entries` in the trunk's last layer."""
    per_cell = np.uint64(len(logits) // len(occupied))
    for index in range(len(cells)):
        cell, entry, reports = cells[index], entries[cells[index]], False
        for kind in range(per_cell):
            logits[cell * per_cell + kind], has_box[cell * per_cell + kind] = known[entry, kind], False
            reports |= known[entry, kind] > 0
        occupied[cell] = reports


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
def list_boxless(
    proposals: np.ndarray, has_box: np.ndarray, anchors: int, wanted: np.ndarray, cells: np.ndarray
) -> int:
    """List the proposals that lack a box, and their fine cells. Returns their number."""
    count = 0
    for index in range(len(proposals)):
        wanted[count], cells[count] = proposals[index], proposals[index] // np.uint32(anchors)
        count += not has_box[proposals[index]]
    return count


@subkernel
def head_keys(wanted: np.ndarray, windows: np.ndarray, trunk: np.ndarray, kinds: int, keys: np.ndarray) -> None:
    """`windows` has an entry for each of `wanted`, and `trunk` for each cell."""
    for index in range(len(wanted)):
        keys[index, WINDOW], keys[index, TRUNK] = windows[index], trunk[wanted[index] // np.uint32(kinds)]
        keys[index, KIND] = wanted[index] % np.uint32(kinds)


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
        for axis in range(2):
            center = (np.float64(anchors[proposal, axis]) + 0.5 + where[entry, axis]) * CELL
            scale = math.exp(min(max(np.float64(where[entry, axis + 2]), -MAX_LOG_SCALE), MAX_LOG_SCALE))
            half = anchors[proposal, axis + 2] * scale / 2
            boxes[proposal, axis], boxes[proposal, axis + 2] = center - half, center + half
        has_box[proposal] = True
