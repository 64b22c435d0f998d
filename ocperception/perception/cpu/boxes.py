"""From feature maps to the boxes of proposals, by the rules of `Space.detect`.

The where head's first layer is the sum of a local part, which reads the fine features around a cell, and a part that
reads the trunk. Local parts and boxes are kept until one of their inputs changes.
"""

from typing import NamedTuple

import numpy as np

from ocperception.core.architecture import CELL, MAX_LOG_SCALE
from ocperception.perception.cpu.matmul import copy_run, linear, new_rows
from ocperception.perception.kernel import inlined, kernel


class HeadMemory(NamedTuple):
    local: np.ndarray
    """(fine rows, fine columns, width)"""
    has_local: np.ndarray
    boxes: np.ndarray
    """(proposals, 4)"""
    has_box: np.ndarray


@kernel
def forget(memory: HeadMemory, fine: np.ndarray, trunk: np.ndarray, window: int, per_cell: int) -> None:
    """Drop what depends on the changed `fine` and `trunk` cells."""
    rows, columns = memory.has_local.shape
    for index in range(len(fine)):
        for y in range(max(fine[index, 0] - window // 2, 0), min(fine[index, 0] + window // 2 + 1, rows)):
            for x in range(max(fine[index, 1] - window // 2, 0), min(fine[index, 1] + window // 2 + 1, columns)):
                memory.has_local[y, x] = False
    for index in range(len(trunk)):
        first = (trunk[index, 0] * (columns // 2) + trunk[index, 1]) * per_cell
        for proposal in range(first, first + per_cell):
            memory.has_box[proposal] = False


@kernel
def choose(logits: np.ndarray, eligible: np.ndarray, limit: int) -> np.ndarray:
    """The proposals that report an object, in ascending order."""
    proposals = np.empty(len(logits), np.int64)
    count = 0
    for proposal in range(len(logits)):
        if logits[proposal] > 0 and eligible[proposal]:
            proposals[count] = proposal
            count += 1
    if count <= limit:
        return proposals[:count]
    best = np.empty(limit, np.int64)
    kept = 0
    for proposal in proposals[:count]:
        ahead = 0
        for other in proposals[:count]:
            ahead += logits[other] > logits[proposal] or (logits[other] == logits[proposal] and other < proposal)
        if ahead < limit:
            best[kept] = proposal
            kept += 1
    return best[:kept]


@inlined
def _cell(places: np.ndarray, proposal: int) -> tuple[int, int]:
    return places[proposal, 0], places[proposal, 1]


@kernel
def update_local(
    memory: HeadMemory,
    proposals: np.ndarray,
    places: np.ndarray,
    fine: np.ndarray,
    border: int,
    window: int,
    layer: np.ndarray,
) -> None:
    """`places` holds each proposal's fine row, fine column and anchor."""
    anchors = len(places) // memory.has_local.size
    wanted, count = np.empty(len(proposals), np.int64), 0
    for proposal in proposals:
        if not memory.has_local[_cell(places, proposal)]:
            memory.has_local[_cell(places, proposal)] = True
            for anchor in range(anchors):
                memory.has_box[proposal - places[proposal, 2] + anchor] = False
            wanted[count] = proposal
            count += 1
    run, origin = window * fine.shape[2], border - window // 2
    rows = new_rows(count, window * run)
    flat_rows, flat_fine = rows.reshape(-1), fine.reshape(-1)
    for index in range(count):
        y, x = _cell(places, wanted[index])
        for line in range(window):
            start = ((origin + y + line) * fine.shape[1] + origin + x) * fine.shape[2]
            copy_run(flat_fine, start, flat_rows, (index * window + line) * run, run)
    values, flat_local, width = linear(rows, layer, False).reshape(-1), memory.local.reshape(-1), memory.local.shape[2]
    for index in range(count):
        y, x = _cell(places, wanted[index])
        copy_run(values, index * width, flat_local, (y * memory.local.shape[1] + x) * width, width)


@kernel
def update_boxes(
    memory: HeadMemory,
    proposals: np.ndarray,
    places: np.ndarray,
    trunk: np.ndarray,
    border: int,
    anchors: np.ndarray,
    layers: tuple[np.ndarray, ...],
) -> None:
    wanted, count = np.empty(len(proposals), np.int64), 0
    for proposal in proposals:
        wanted[count] = proposal
        count += not memory.has_box[proposal]
    channels, per_cell, local = trunk.shape[2], 4 * len(anchors), memory.local
    rows = new_rows(count, channels + per_cell)
    flat_rows, flat_trunk = rows.reshape(-1), trunk.reshape(-1)
    for index in range(count):
        y, x = _cell(places, wanted[index])
        start = ((border + y // 2) * trunk.shape[1] + border + x // 2) * channels
        copy_run(flat_trunk, start, flat_rows, index * rows.shape[1], channels)
        for kind in range(per_cell):
            rows[index, channels + kind] = 0
        rows[index, channels + (y % 2 * 2 + x % 2) * len(anchors) + places[wanted[index], 2]] = 1
    hidden = linear(rows, layers[0], False)
    for index in range(np.uint64(count)):
        y, x = np.uint64(places[wanted[index], 0]), np.uint64(places[wanted[index], 1])
        for unit in range(np.uint64(hidden.shape[1])):
            hidden[index, unit] = max(hidden[index, unit] + local[y, x, unit], np.float32(0))
    where = linear(linear(hidden, layers[1], True), layers[2], False)
    for index in range(count):
        proposal = wanted[index]
        for axis in range(2):
            center = (places[proposal, 1 - axis] + 0.5 + where[index, axis]) * CELL
            scale = np.exp(min(max(where[index, axis + 2], -MAX_LOG_SCALE), MAX_LOG_SCALE))
            half = anchors[places[proposal, 2], axis] * scale / 2
            memory.boxes[proposal, axis], memory.boxes[proposal, axis + 2] = center - half, center + half
        memory.has_box[proposal] = True
