"""Several cells see each object; this turns their proposals into one box."""

import torch
from torch import Tensor

from ocperception.core.architecture import SAME_OBJECT_IOU


def most_confident(scores: Tensor, chosen: Tensor, limit: int) -> Tensor:
    """`chosen` (B, N), cut to the `limit` best of each frame; the earlier proposal wins a tie."""
    if not (chosen.sum(dim=1) > limit).any():
        return chosen
    best = scores.masked_fill(~chosen, -torch.inf).argsort(dim=1, descending=True, stable=True)[:, :limit]
    return chosen & torch.zeros_like(chosen).scatter(1, best, True)


def vote(frames: Tensor, boxes: Tensor, ranks: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """The proposals that no higher-ranked one overlaps, and for each the weighted mean of the boxes that agree.

    `frames` is sorted.
    """
    winners, voted, start = [frames[:0]], [boxes[:0]], 0
    for count in torch.unique_consecutive(frames, return_counts=True)[1].tolist():
        own = slice(start, start + count)
        agree = _widened_iou(boxes[own].detach()) > SAME_OBJECT_IOU
        rank = ranks[own]
        beaten_by = (rank[None] > rank[:, None]) | (rank[None] == rank[:, None]).tril(-1)
        kept = (~(agree & beaten_by).any(dim=1)).nonzero()[:, 0]
        shares = agree[kept] * weights[own]
        winners.append(kept + start)
        voted.append(shares @ boxes[own] / shares.sum(dim=1, keepdim=True))
        start += count
    return torch.cat(winners), torch.cat(voted)


def _widened_iou(boxes: Tensor) -> Tensor:
    low, high = boxes[:, :2] - 1, boxes[:, 2:] + 1
    shared = (torch.minimum(high[:, None], high) - torch.maximum(low[:, None], low)).clamp(min=0).prod(dim=2)
    areas = (high - low).prod(dim=1)
    return shared / (areas[:, None] + areas - shared)


def snap(boxes: Tensor) -> Tensor:
    """Whole-pixel edges, at least a pixel apart: sprites lie on the pixel grid."""
    edges = torch.floor(boxes + 0.5)
    return torch.cat([edges[:, :2], torch.maximum(edges[:, 2:], edges[:, :2] + 1)], dim=1)
