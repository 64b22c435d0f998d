"""Lays motion boxes out on a model's proposals."""

from collections.abc import Sequence

import numpy as np
import torch

from ocperception.core.boxes import centers, sizes
from ocperception.kernels.compiling import kernel
from ocperception.models.outputs import Guide
from ocperception.motion.targets import UNKNOWN, TrainingExample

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
        self._rows = self._centers[self._by_row, 1].astype(float)
        self._cell_size = cell_size

    def __call__(self, examples: Sequence[TrainingExample], weight: float) -> Guide:
        shape = len(examples), len(self._anchors)
        near, present, certain = np.zeros(shape, bool), np.zeros(shape, bool), np.ones(shape, bool)
        boxes, identities = np.tile(self._anchors, (len(examples), 1, 1)), np.full(shape, UNKNOWN)
        layout = self._centers, self._by_row, self._rows, self._cell_size
        for index, example in enumerate(examples):
            own, families = np.array(example.boxes, np.float32).reshape(-1, 4), np.array(example.identities, np.int64)
            owners = _assign(own, self._log_sizes, *layout, present[index])
            owned = np.flatnonzero(owners != UNKNOWN)
            certain[index, owned] = False
            taught = owned[~_surplus(families, torch.randperm(len(own), device="cpu").numpy())[owners[owned]]]
            near[index, taught] = True
            boxes[index, taught], identities[index, taught] = own[owners[taught]], families[owners[taught]]
            if example.unclear:
                _doubt(np.array(example.unclear, np.float32), *layout, certain[index])
        present &= near
        masks = np.stack([example.mask for example in examples]).astype(np.float32)
        arrays = present.astype(np.float32), certain | present, near, boxes, identities, masks
        return Guide(*(torch.from_numpy(array).to(self._device) for array in arrays), weight=weight)  # type: ignore[misc, arg-type]


@kernel
def _surplus(identities: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The objects that come after enough copies of their sprite in `order`."""
    surplus = np.zeros(len(order), np.bool_)
    for turn, index in enumerate(order):
        copies = 0
        for earlier in order[:turn]:
            copies += identities[earlier] == identities[index]
        surplus[index] = identities[index] != UNKNOWN and copies >= _MAX_COPIES
    return surplus


@kernel
def _doubt(
    areas: np.ndarray, points: np.ndarray, by_row: np.ndarray, rows: np.ndarray, cell: float, certain: np.ndarray
) -> None:
    for x0, y0, x1, y1 in areas:
        for proposal in by_row[np.searchsorted(rows, y0 - cell) : np.searchsorted(rows, y1 + cell)]:
            if x0 - cell < points[proposal, 0] < x1 + cell and points[proposal, 1] > y0 - cell:
                certain[proposal] = False


@kernel
def _assign(
    boxes: np.ndarray,
    log_sizes: np.ndarray,
    points: np.ndarray,
    by_row: np.ndarray,
    rows: np.ndarray,
    cell: float,
    present: np.ndarray,
) -> np.ndarray:
    """Each proposal's box, or `UNKNOWN`. Those that must report theirs are marked in `present`."""
    costs, owners = np.full(len(points), np.inf), np.full(len(points), UNKNOWN)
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
    return owners
