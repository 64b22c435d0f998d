"""From feature maps to the boxes of proposals, by the rules of `Space.detect`.

The where head's first layer is the sum of a local part, which reads the fine features around a cell, and a part that
reads the trunk. Local parts and boxes are kept until one of their inputs changes.
"""

from typing import NamedTuple

import numpy as np

from ocperception.core.architecture import CELL, MAX_LOG_SCALE
from ocperception.core.kernel import inlined, kernel
from ocperception.perception.cpu.matmul import apply_layer, linear, square_taps
from ocperception.perception.cpu.trunk import positions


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
    _, has_local, _, has_box = memory
    rows, columns = has_local.shape
    for index in range(len(fine)):
        for y in range(max(fine[index, 0] - window // 2, 0), min(fine[index, 0] + window // 2 + 1, rows)):
            for x in range(max(fine[index, 1] - window // 2, 0), min(fine[index, 1] + window // 2 + 1, columns)):
                has_local[y, x] = False
    for index in range(len(trunk)):
        first = (trunk[index, 0] * (columns // 2) + trunk[index, 1]) * per_cell
        for proposal in range(first, first + per_cell):
            has_box[proposal] = False


@kernel
def choose(logits: np.ndarray, occupied: np.ndarray, eligible: np.ndarray, limit: int) -> np.ndarray:
    """The proposals that report an object, in ascending order. `occupied` says which trunk cells have any."""
    proposals, per_cell = np.empty(len(logits), np.int64), len(logits) // len(occupied)
    count = 0
    for cell in range(len(occupied)):
        if occupied[cell]:
            for proposal in range(cell * per_cell, (cell + 1) * per_cell):
                proposals[count] = proposal
                count += logits[proposal] > 0 and eligible[proposal]
    if count <= limit:
        return proposals[:count]
    # Positive floats are ordered like their bits, so the lowest logit to keep is found a bit at a time.
    ranks, lowest, above = logits.view(np.int32), 0, 0
    for bit in range(30, -1, -1):
        reached = 0
        for proposal in proposals[:count]:
            reached += ranks[proposal] >= lowest + (1 << bit)
        if reached >= limit:
            lowest += 1 << bit
        else:
            above = reached
    kept, ties = 0, limit - above
    for proposal in proposals[:count]:
        proposals[kept] = proposal
        kept += ranks[proposal] > lowest or (ranks[proposal] == lowest and ties > 0)
        ties -= ranks[proposal] == lowest
    return proposals[:kept]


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
    cells, count = np.empty((len(proposals), 2), np.int32), 0
    for proposal in proposals:
        if not memory.has_local[_cell(places, proposal)]:
            memory.has_local[_cell(places, proposal)] = True
            for anchor in range(anchors):
                memory.has_box[proposal - places[proposal, 2] + anchor] = False
            cells[count, 0], cells[count, 1] = _cell(places, proposal)
            count += 1
    starts, targets = (
        positions(fine, cells[:count], border - window // 2, 1),
        positions(memory.local, cells[:count], 0, 1),
    )
    apply_layer(fine, starts, square_taps(fine, window, 1), layer, memory.local, targets, False)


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
    per_cell, local = 4 * len(anchors), memory.local
    channels = layers[0].shape[1] - 1 - per_cell
    rows = np.zeros((count, channels + per_cell), np.float32)
    for index in range(count):
        y, x = _cell(places, wanted[index])
        for channel in range(np.uint64(channels)):
            rows[index, channel] = trunk[border + y // 2, border + x // 2, channel]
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
