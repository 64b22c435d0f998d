"""Turns the proposals that see one object into one box, by the rules of `models.space.voting`."""

import numpy as np

from ocperception.core.architecture import SAME_OBJECT_IOU, TRUNK_CELL
from ocperception.core.kernel import subkernel


@subkernel
def vote(
    proposals: np.ndarray,
    boxes: np.ndarray,
    ranks: np.ndarray,
    columns: int,
    ends: np.ndarray,
    agreeing: np.ndarray,
    voted: np.ndarray,
    scores: np.ndarray,
) -> int:
    """Write boxes with whole-pixel edges into `voted`, and their `scores`. Returns their number.

    `boxes` and `ranks`, the logits, cover all proposals of the frame. `ends` and `agreeing` are room to work in.
    """
    rows, per_cell, shift = (len(ends) - 1) // columns, len(ranks) // (len(ends) - 1), 0.0
    for index in range(len(ends)):
        ends[index] = 0
    # Agreeing boxes hold each other's centres, so only cells within a box's own size and the largest shift can agree.
    for proposal in proposals:
        cell = np.uint32(proposal) // np.uint32(per_cell)
        ends[cell + 1] += 1
        for axis, place in enumerate((cell % np.uint32(columns), cell // np.uint32(columns))):
            shift = max(
                shift, abs((boxes[proposal, axis] + boxes[proposal, axis + 2]) / 2 - (place + 0.5) * TRUNK_CELL)
            )
    for earlier in range(rows * columns):
        ends[earlier + 1] += ends[earlier]

    count = 0
    for proposal in proposals:
        left, right = _cells_within(boxes[proposal, 0], boxes[proposal, 2], shift, columns)
        top, bottom = _cells_within(boxes[proposal, 1], boxes[proposal, 3], shift, rows)
        votes, beaten = 0, False
        for row in range(top, bottom):
            for index in range(ends[row * columns + left], ends[row * columns + right]):
                other = proposals[index]
                if _agree(boxes, proposal, other):
                    beaten = ranks[other] > ranks[proposal] or (ranks[other] == ranks[proposal] and other < proposal)
                    if beaten:
                        break
                    agreeing[votes] = other
                    votes += 1
            if beaten:
                break
        if beaten or not votes:
            continue
        total = 0.0
        for edge in range(4):
            voted[count, edge] = 0
        for index in range(votes):
            weight = 1 / (1 + np.exp(-ranks[agreeing[index]]))
            total += weight
            for edge in range(4):
                voted[count, edge] += weight * boxes[agreeing[index], edge]
        for edge in range(4):
            voted[count, edge] = np.floor(voted[count, edge] / total + 0.5)
        for axis in range(2):
            voted[count, axis + 2] = max(voted[count, axis + 2], voted[count, axis] + 1)
        scores[count] = 1 / (1 + np.exp(-ranks[proposal]))
        count += 1
    return count


@subkernel
def _cells_within(low: float, high: float, shift: float, cells: int) -> tuple[int, int]:
    """The range of cells whose centre is within `shift` of the widened span, with a margin for rounding."""
    first, last = (low - 1.01 - shift) / TRUNK_CELL - 0.5, (high + 1.01 + shift) / TRUNK_CELL - 0.5
    return int(min(max(first + 1, 0), cells)), int(min(max(last + 1, 0), cells))


@subkernel
def _agree(boxes: np.ndarray, first: int, second: int) -> bool:
    down = min(boxes[first, 3], boxes[second, 3]) - max(boxes[first, 1], boxes[second, 1]) + 2
    across = min(boxes[first, 2], boxes[second, 2]) - max(boxes[first, 0], boxes[second, 0]) + 2
    if down <= 0 or across <= 0:
        return False
    areas = (boxes[first, 2] - boxes[first, 0] + 2) * (boxes[first, 3] - boxes[first, 1] + 2)
    areas += (boxes[second, 2] - boxes[second, 0] + 2) * (boxes[second, 3] - boxes[second, 1] + 2)
    return across * down > SAME_OBJECT_IOU * (areas - across * down)
