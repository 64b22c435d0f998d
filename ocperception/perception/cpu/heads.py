"""From feature maps to boxes and encodings, by the rules of `Space.detect`."""

import numpy as np

from ocperception.core.architecture import CELL, MAX_LOG_SCALE, SAME_OBJECT_IOU
from ocperception.perception.cpu.matmul import copy_run, mlp, new_rows
from ocperception.perception.kernel import inlined, kernel


@kernel
def locate(
    logits: np.ndarray,
    eligible: np.ndarray,
    limit: int,
    fine: np.ndarray,
    trunk: np.ndarray,
    border: int,
    window: int,
    anchors: np.ndarray,
    head: tuple[np.ndarray, ...],
) -> tuple[np.ndarray, np.ndarray]:
    """Boxes with whole-pixel edges, and their scores."""
    flat_logits = logits.reshape(-1)
    proposals = _choose(flat_logits, eligible, limit)
    per_cell, fine_channels, trunk_channels = logits.shape[2], fine.shape[2], trunk.shape[2]
    run = window * fine_channels
    rows = new_rows(len(proposals), window * run + trunk_channels + per_cell)
    flat_rows, flat_fine, flat_trunk = rows.reshape(-1), fine.reshape(-1), trunk.reshape(-1)
    boxes = np.empty((len(proposals), 4), np.float32)
    ranks = np.empty(len(proposals), np.float32)
    for index, proposal in enumerate(proposals):
        parent, kind = divmod(proposal, per_cell)
        row, column = divmod(parent, logits.shape[1])
        inner, anchor = divmod(kind, len(anchors))
        y, x = 2 * row + inner // 2, 2 * column + inner % 2
        at, origin = index * rows.shape[1], border - window // 2
        for line in range(window):
            start = ((origin + y + line) * fine.shape[1] + origin + x) * fine_channels
            copy_run(flat_fine, start, flat_rows, at + line * run, run)
        start = ((border + row) * trunk.shape[1] + border + column) * trunk_channels
        copy_run(flat_trunk, start, flat_rows, at + window * run, trunk_channels)
        for other in range(per_cell):
            rows[index, window * run + trunk_channels + other] = other == kind
        # Until the head has run, `boxes` holds the anchor's centre and size.
        boxes[index, 0], boxes[index, 1] = (x + 0.5) * CELL, (y + 0.5) * CELL
        boxes[index, 2], boxes[index, 3] = anchors[anchor, 0], anchors[anchor, 1]
        ranks[index] = flat_logits[proposal]
    where = mlp(rows, head)
    for index in range(len(proposals)):
        for axis in range(2):
            center = boxes[index, axis] + CELL * where[index, axis]
            size = boxes[index, axis + 2] * np.exp(min(max(where[index, axis + 2], -MAX_LOG_SCALE), MAX_LOG_SCALE))
            boxes[index, axis], boxes[index, axis + 2] = center - size / 2, center + size / 2
    return _vote(boxes, ranks)


@kernel
def _choose(logits: np.ndarray, eligible: np.ndarray, limit: int) -> np.ndarray:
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


@kernel
def _vote(boxes: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    voted, scores = np.zeros((len(boxes), 4), np.float32), np.empty(len(boxes), np.float32)
    count = 0
    for index in range(len(boxes)):
        total = 0.0
        for other in range(len(boxes)):
            if not _agree(boxes, index, other):
                continue
            if ranks[other] > ranks[index] or (ranks[other] == ranks[index] and other < index):
                total = 0.0
                break
            weight = 1 / (1 + np.exp(-ranks[other]))
            total += weight
            for edge in range(4):
                voted[count, edge] += weight * boxes[other, edge]
        for edge in range(4):
            voted[count, edge] = np.floor(voted[count, edge] / total + 0.5) if total else 0
        if total:
            for axis in range(2):
                voted[count, axis + 2] = max(voted[count, axis + 2], voted[count, axis] + 1)
            scores[count] = 1 / (1 + np.exp(-ranks[index]))
            count += 1
    return voted[:count], scores[:count]


@inlined
def _agree(boxes: np.ndarray, first: int, second: int) -> bool:
    down = min(boxes[first, 3], boxes[second, 3]) - max(boxes[first, 1], boxes[second, 1]) + 2
    across = min(boxes[first, 2], boxes[second, 2]) - max(boxes[first, 0], boxes[second, 0]) + 2
    if down <= 0 or across <= 0:
        return False
    areas = (boxes[first, 2] - boxes[first, 0] + 2) * (boxes[first, 3] - boxes[first, 1] + 2)
    areas += (boxes[second, 2] - boxes[second, 0] + 2) * (boxes[second, 3] - boxes[second, 1] + 2)
    return across * down > SAME_OBJECT_IOU * (areas - across * down)


@kernel
def encode(frame: np.ndarray, boxes: np.ndarray, size: int, encoder: tuple[np.ndarray, ...], length: int) -> np.ndarray:
    """The what latents of `boxes`; `frame` is (rows, bytes)."""
    rows = new_rows(len(boxes), 3 * size * size + 2)
    lines, starts = np.empty(size, np.uint64), np.empty(size, np.uint64)
    for index in range(len(boxes)):
        left, top = int(boxes[index, 0]), int(boxes[index, 1])
        width, height = int(boxes[index, 2]) - left, int(boxes[index, 3]) - top
        for point in range(size):
            lines[point] = min(max(top + height * (2 * point + 1) // (2 * size), 0), len(frame) - 1)
            starts[point] = 3 * min(max(left + width * (2 * point + 1) // (2 * size), 0), frame.shape[1] // 3 - 1)
        at = np.uint64(0)
        for y in lines:
            for x in starts:
                for channel in range(np.uint64(3)):
                    rows[index, at + channel] = np.float32(frame[y, x + channel]) * np.float32(1 / 255) - np.float32(
                        0.5
                    )
                at += np.uint64(3)
        rows[index, -2], rows[index, -1] = np.log(width), np.log(height)
    return mlp(rows, encoder)[: len(boxes), :length].copy()
