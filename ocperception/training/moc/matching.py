"""Matches motion's objects to the slots of a model that locates them by masks: equations 19 to 21."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from ocperception.motion.targets import UNKNOWN, TrainingExample
from ocperception.training.moc import losses


@dataclass(frozen=True)
class Matching:
    loss: Tensor
    identities: Tensor
    """(B, K) the sprite family of each slot's object, or `UNKNOWN`."""


def match_masks(masks: Tensor, examples: Sequence[TrainingExample], cell: int, tuned: bool) -> Matching:
    """The paper's form teaches the objects' slots alone. The tuned one also keeps the background in one slot."""
    total, identities = masks.new_zeros(()), np.full(masks.shape[:2], UNKNOWN)
    for index, example in enumerate(examples):
        example = _without_crowds(example, masks.shape[1]) if tuned else example
        objects, background = (torch.from_numpy(part).to(masks) for part in motion_masks(example, cell))
        own = masks[index].flatten(1)
        if tuned:
            targets = torch.cat([objects, background[None]])
            # A cell that two objects share, or that moves but has no box, teaches nothing.
            known = targets.sum(dim=0) == 1
            costs = losses.balanced_mask_costs(own * known, targets * known)
        else:
            costs = losses.mask_costs(own, objects)
        slots, matched = linear_sum_assignment(costs.detach().cpu().numpy())
        total = total + costs[slots, matched].sum() / (max(len(slots), 1) if tuned else 1)
        identities[index, slots] = np.array([*example.identities, UNKNOWN])[matched]
    return Matching(total / len(examples), torch.from_numpy(identities).to(masks.device))


def _without_crowds(example: TrainingExample, slots: int) -> TrainingExample:
    """A sprite with copies for every slot, such as a maze's pills, would take them all. It joins the background."""
    copies, mask, kept = Counter(example.identities), example.mask.copy(), []
    for index, ((x0, y0, x1, y1), identity) in enumerate(zip(example.boxes, example.identities, strict=True)):
        if identity != UNKNOWN and copies[identity] >= slots:
            mask[max(y0, 0) : y1, max(x0, 0) : x1] = False
        else:
            kept.append(index)
    return replace(
        example,
        mask=mask,
        boxes=[example.boxes[own] for own in kept],
        identities=[example.identities[own] for own in kept],
    )


def motion_masks(example: TrainingExample, cell: int) -> tuple[np.ndarray, np.ndarray]:
    """The cells (objects, N) with a moving pixel of each box, and the cells (N,) without any."""
    rows, columns = np.nonzero(example.mask)
    height, width = (-(-side // cell) for side in example.mask.shape)
    cells, boxes = rows // cell * width + columns // cell, np.array(example.boxes).reshape(-1, 4, 1)
    inside = (boxes[:, 0] <= columns) & (columns < boxes[:, 2]) & (boxes[:, 1] <= rows) & (rows < boxes[:, 3])
    objects, background = np.zeros((len(boxes), height * width), np.float32), np.ones(height * width, np.float32)
    owners, pixels = np.nonzero(inside)
    objects[owners, cells[pixels]], background[cells] = 1, 0
    return objects, background
