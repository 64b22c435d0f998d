"""Lays motion boxes out on a model's proposals."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch

from ocperception.core.boxes import centers, sizes
from ocperception.core.kernel import kernel
from ocperception.models.outputs import Guide
from ocperception.motion.targets import UNKNOWN, Scene

_NEAR_CELLS = 1.2
_NEAR_SHARE = 0.35
"""Of an object's shorter side, where that is more. The middle of a large, even shape is hard to place."""
_MAX_COPIES = 4
"""Of one sprite in a frame. A random few stand for a crowd, which would cost time and drown the rare objects."""


class Assigner:
    """Each object goes to the proposals within a cell of its centre whose anchor fits it best.

    A ring around those learns the box but is free in its presence, so no pixel is a hard border between cells.
    """

    def __init__(self, anchors: torch.Tensor, cell_size: float) -> None:
        self._anchors = anchors.cpu().numpy()
        self._device = anchors.device
        self._centers = centers(self._anchors)
        self._log_sizes = np.log(sizes(self._anchors))
        self._by_row = np.argsort(self._centers[:, 1], kind="stable")
        self._cell_size = cell_size

    def __call__(self, scenes: Sequence[Scene], weight: float) -> Guide:
        shape = len(scenes), len(self._anchors)
        owners, present, certain = np.full(shape, UNKNOWN), np.zeros(shape, bool), np.ones(shape, bool)
        boxes, identities = np.tile(self._anchors, (len(scenes), 1, 1)), np.full(shape, UNKNOWN)
        for index, scene in enumerate(scenes):
            own = np.array(scene.boxes, np.float32).reshape(-1, 4)
            _assign(own, self._centers, self._log_sizes, self._by_row, self._cell_size, owners[index], present[index])
            skipped = np.append(_surplus(scene.identities), False)[owners[index]]
            owners[index, skipped], present[index, skipped], certain[index, skipped] = UNKNOWN, False, False
            near = owners[index] != UNKNOWN
            boxes[index, near] = own[owners[index, near]]
            identities[index, near] = np.array(scene.identities, int)[owners[index, near]]
            certain[index, near] = False
            for area in scene.unclear:
                low, high = np.subtract(area[:2], self._cell_size), np.add(area[2:], self._cell_size)
                certain[index] &= ~((self._centers > low) & (self._centers < high)).all(axis=1)
        masks = np.stack([scene.mask for scene in scenes]).astype(np.float32)
        arrays = present.astype(np.float32), certain | present, owners != UNKNOWN, boxes, identities, masks
        return Guide(*(torch.from_numpy(array).to(self._device) for array in arrays), weight=weight)  # type: ignore[misc, arg-type]


def _surplus(identities: list[int]) -> np.ndarray:
    surplus, copies = np.zeros(len(identities), bool), Counter[int]()
    for index in torch.randperm(len(identities), device="cpu").tolist():
        copies[identities[index]] += 1
        surplus[index] = identities[index] != UNKNOWN and copies[identities[index]] > _MAX_COPIES
    return surplus


@kernel
def _assign(
    boxes: np.ndarray,
    points: np.ndarray,
    log_sizes: np.ndarray,
    by_row: np.ndarray,
    cell: float,
    owners: np.ndarray,
    present: np.ndarray,
) -> None:
    costs = np.full(len(points), np.inf)
    rows = points[:, 1][by_row]
    for index, box in enumerate(boxes):
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        log_width, log_height = np.log(box[2] - box[0]), np.log(box[3] - box[1])
        reach = max(_NEAR_CELLS * cell, _NEAR_SHARE * min(box[2] - box[0], box[3] - box[1]))
        around = [
            (proposal, abs(log_sizes[proposal, 0] - log_width) + abs(log_sizes[proposal, 1] - log_height))
            for proposal in by_row[np.searchsorted(rows, y - reach - 1e-3) : np.searchsorted(rows, y + reach + 1e-3)]
            if max(abs(points[proposal, 0] - x), abs(points[proposal, 1] - y)) <= reach
        ]
        best_fit = np.inf
        for _, misfit in around:
            best_fit = min(best_fit, misfit)
        for proposal, misfit in around:
            dx, dy = abs(points[proposal, 0] - x), abs(points[proposal, 1] - y)
            responsible = max(dx, dy) < cell
            cost = np.hypot(dx, dy) + (0 if responsible else 2 * cell)
            if misfit < best_fit + 1e-3 and cost < costs[proposal]:
                costs[proposal], owners[proposal], present[proposal] = cost, index, responsible
