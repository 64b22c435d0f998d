"""Several cells see each object; this turns their proposals into one box."""

import numpy as np
import torch
from torch import Tensor

from ocperception.core.architecture import SAME_OBJECT_IOU
from ocperception.kernels.compiling import kernel


def most_confident(scores: Tensor, chosen: Tensor, limit: int) -> Tensor:
    """`chosen` (B, N), cut to the `limit` best of each frame; the earlier proposal wins a tie."""
    if chosen.count_nonzero() <= limit or not (chosen.sum(dim=1) > limit).any():
        return chosen
    best = scores.masked_fill(~chosen, -torch.inf).argsort(dim=1, descending=True, stable=True)[:, :limit]
    return chosen & torch.zeros_like(chosen).scatter(1, best, True)


def vote(frames: Tensor, boxes: Tensor, ranks: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """The proposals that no higher-ranked one overlaps, and for each the weighted mean of the boxes that agree.

    `frames` is sorted.
    """
    if not len(frames):
        return frames, boxes
    # All frames at once, each padded to the most proposals of any.
    places = torch.arange(len(frames), device=frames.device) - torch.searchsorted(frames, frames)
    rows = frames.new_full((int(frames[-1]) + 1, int(places.max()) + 1), -1)
    rows[frames, places] = torch.arange(len(frames), device=frames.device)
    real, rank = rows >= 0, ranks[rows]
    agree = (_widened_iou(boxes.detach()[rows]) > SAME_OBJECT_IOU) & real[:, None]
    beaten_by = (rank[:, None] > rank[..., None]) | (rank[:, None] == rank[..., None]).tril(-1)
    kept = real & ~(agree & beaten_by).any(dim=2)
    shares = agree * weights[rows][:, None]
    return rows[kept], (shares @ boxes[rows])[kept] / shares.sum(dim=2, keepdim=True)[kept]


def vote_by_score(frames: Tensor, boxes: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    """`vote` for training, where a young model proposes thousands of boxes. On the CPU it builds no table of pairs."""
    weights = scores + 1e-6
    if not boxes.is_cpu:
        return vote(frames, boxes, scores, weights)
    kept, means = _vote_in_turn(frames.numpy(), boxes.numpy(), scores.numpy(), weights.numpy())
    return torch.from_numpy(kept), torch.from_numpy(means)


@kernel
def _vote_in_turn(
    frames: np.ndarray, boxes: np.ndarray, ranks: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    kept, means = np.ones(len(boxes), np.bool_), np.zeros_like(boxes)
    areas = (boxes[:, 2] - boxes[:, 0] + 2) * (boxes[:, 3] - boxes[:, 1] + 2)
    for own, frame in enumerate(frames):
        total = 0.0
        for other in range(np.searchsorted(frames, frame), np.searchsorted(frames, frame + 1)):
            down = min(boxes[own, 3], boxes[other, 3]) - max(boxes[own, 1], boxes[other, 1]) + 2
            if down <= 0:
                continue
            shared = down * (min(boxes[own, 2], boxes[other, 2]) - max(boxes[own, 0], boxes[other, 0]) + 2)
            if shared > SAME_OBJECT_IOU * (areas[own] + areas[other] - shared):
                if ranks[other] > ranks[own] or (ranks[other] == ranks[own] and other < own):
                    kept[own] = False
                    break
                total += weights[other]
                for edge in range(4):
                    means[own, edge] += weights[other] * boxes[other, edge]
        for edge in range(4):
            means[own, edge] /= max(total, 1e-30)
    return np.flatnonzero(kept), means[kept]


def _widened_iou(boxes: Tensor) -> Tensor:
    """(B, M, 4) to (B, M, M)."""
    x0, y0, x1, y1 = (boxes + boxes.new_tensor([-1, -1, 1, 1])).permute(2, 0, 1).contiguous()

    def overlap(low: Tensor, high: Tensor) -> Tensor:
        return (torch.minimum(high[..., None], high[:, None]) - torch.maximum(low[..., None], low[:, None])).relu_()

    shared, areas = overlap(x0, x1) * overlap(y0, y1), (x1 - x0) * (y1 - y0)
    return shared / (areas[..., None] + areas[:, None] - shared)


def snap(boxes: Tensor) -> Tensor:
    """Whole-pixel edges, at least a pixel apart: sprites lie on the pixel grid."""
    edges = torch.floor(boxes + 0.5)
    return torch.cat([edges[:, :2], torch.maximum(edges[:, 2:], edges[:, :2] + 1)], dim=1)
