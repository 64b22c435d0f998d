"""The terms of MOC. Equation numbers are those of Delfosse et al.; sums are over one frame or pair of frames."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize


def alpha_loss(masks: Tensor, motion_masks: Tensor) -> Tensor:
    """Equation 14, first line."""
    return (masks - motion_masks).square().sum()


def presence_loss(presence: Tensor, motion_presence: Tensor) -> Tensor:
    """Equation 14, second line."""
    return (presence - motion_presence).square().sum()


def focal_presence_loss(logits: Tensor, motion_presence: Tensor, counted: Tensor | float = 1.0) -> Tensor:
    """Cross-entropy, damped where the answer is already right. Unlike a squared error, it punishes a sure miss."""
    errors = (logits.sigmoid() - motion_presence).abs() * counted
    return (errors * binary_cross_entropy_with_logits(logits, motion_presence, reduction="none")).sum()


def where_loss(where: Tensor, motion_where: Tensor, presence: Tensor, motion_presence: Tensor) -> Tensor:
    """Equation 15: a cell counts once for each of the model and motion that sees an object in it."""
    counts = (presence > 0.5).float() + (motion_presence > 0.5).float()
    return ((where - motion_where).square().sum(dim=-1) * counts).sum()


def edge_loss(boxes: Tensor, motion_boxes: Tensor) -> Tensor:
    """The mean distance of a box's edges in pixels, counted twice past the point where rounding no longer mends it."""
    errors = (boxes - motion_boxes).abs()
    return (errors + (errors - 0.3).relu()).mean(dim=-1).sum()


def mask_costs(masks: Tensor, motion_masks: Tensor) -> Tensor:
    """Equation 21 per cell, for each of the slots' masks (K, N) against each of motion's (M, N)."""
    masks = masks.clamp(1e-6, 1 - 1e-6)
    return -(masks.log() @ motion_masks.T + (1 - masks).log() @ (1 - motion_masks).T) / masks.shape[1]


def balanced_mask_costs(masks: Tensor, motion_masks: Tensor) -> Tensor:
    """Cross-entropy inside the object plus a Dice loss: a ball of one cell counts as much as the background."""
    areas = motion_masks.sum(dim=1)
    dice = 1 - (2 * masks @ motion_masks.T + 0.1) / (masks.sum(dim=1, keepdim=True) + areas + 0.1)
    return dice - (masks + 1e-6).log() @ motion_masks.T / areas.clamp(min=1)


def cosine_similarities(first: Tensor, second: Tensor) -> Tensor:
    return normalize(first, dim=1) @ normalize(second, dim=1).T


def neighbours(cells: Tensor, next_cells: Tensor) -> Tensor:
    """(M, M') bool: the pairs within the 3x3 square of equation 26."""
    return ((cells[:, None] - next_cells).abs() <= 1).all(dim=2)


def continuity_matches(similarities: Tensor, distances: Tensor, considered: Tensor) -> Tensor:
    """Equation 3: (M, M') bool, where the most similar of the `considered` next objects is also the nearest."""
    if not similarities.numel():
        return considered
    most_similar = similarities.masked_fill(~considered, -torch.inf).argmax(dim=1, keepdim=True)
    nearest = distances.masked_fill(~considered, torch.inf).argmin(dim=1, keepdim=True)
    return considered & torch.zeros_like(considered).scatter(1, nearest, most_similar == nearest)


def continuity_loss(similarities: Tensor, matches: Tensor, considered: Tensor, beta: float) -> Tensor:
    """Equation 2 if all pairs are `considered`; equation 26 if only `neighbours` are."""
    return (torch.where(matches, -beta, 1.0) * similarities * considered).sum()


def balanced_continuity_loss(similarities: Tensor, same: Tensor, different: Tensor, beta: float) -> Tensor:
    """Equation 2 with a mean for each kind of pair, and no reward for pushing encodings past a right angle.

    The plain sum is least when the classes fall into just two opposite groups.
    """
    pull = ((1 - similarities) * same).sum() / same.sum().clamp(min=1)
    push = (similarities.relu().square() * different).sum() / different.sum().clamp(min=1)
    return beta * pull + push
