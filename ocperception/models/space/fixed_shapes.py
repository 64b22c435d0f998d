"""`Space.detect` in shapes that do not depend on the frames, so that a device runs it without asking the host."""

from typing import NamedTuple

import torch
from torch import Tensor

from ocperception.core.architecture import CELL, SAME_OBJECT_IOU
from ocperception.models.space.model import Space
from ocperception.models.space.voting import snap

WORKING_BYTES = 2**29
"""Roughly the most that intermediate tensors take. Larger batches go through in parts."""


class Room(NamedTuple):
    """How many proposals and objects of each frame the tensors hold."""

    proposals: int
    objects: int


class FixedShapeDetector:
    """Gives the objects of `Space.detect`, in its order, for each frame that fits the room.

    The model must be in evaluation mode. Only cells in or beside `area` propose objects.
    """

    def __init__(self, model: Space, area: tuple[int, int, int, int]) -> None:
        self._model = model
        x, y = ((model.proposer.cells + 0.5) * CELL).T
        self._inside = (x >= area[0] - CELL) & (y >= area[1] - CELL) & (x <= area[2] + CELL) & (y <= area[3] + CELL)
        self.most_proposals = min(model.settings.max_proposals, len(self._inside))

    def __call__(self, frames: Tensor, room: Room) -> Tensor:
        """A table (B, 1 + room.objects, 5 + D) for uint8 frames (B, H, W, 3).

        A frame's first row starts with the `Room` that it needs. If that is more than it had, its objects are wrong.
        Each further row is a box, a score and an encoding; those beyond its objects mean nothing.
        """
        part = max(1, WORKING_BYTES // self._bytes_a_frame(frames.shape[1] * frames.shape[2], room))
        return torch.cat([self._detect(some, room) for some in frames.chunk(-(-len(frames) // part))])

    def _bytes_a_frame(self, pixels: int, room: Room) -> int:
        settings = self._model.settings
        maps = pixels * (6 + 9 * settings.pixel_channels + (settings.fine_channels + settings.trunk_channels) // 4)
        head = 2 * room.proposals * (settings.head_inputs + settings.head_width)
        glimpses = 3 * room.objects * (settings.encoder_inputs + settings.coder_width)
        return 4 * (maps + max(head, 4 * room.proposals**2, glimpses))

    def _detect(self, frames: Tensor, room: Room) -> Tensor:
        proposer, count = self._model.proposer, len(frames)
        owners = torch.arange(count, device=frames.device)[:, None]
        images = frames.float() / 255
        logits, fine, trunk = proposer(images)

        present = (logits > 0) & self._inside
        ranked = logits.masked_fill(~present, -torch.inf).sort(dim=1, descending=True, stable=True)
        ranks, proposals = ranked.values[:, : room.proposals], ranked.indices[:, : room.proposals]
        where, _ = proposer.posterior(fine, trunk, owners.expand_as(proposals).flatten(), proposals.flatten())
        scores = ranks.sigmoid()
        kept, boxes = _vote(proposer.to_boxes(where, proposals.flatten()).view(count, -1, 4), scores)

        rows = proposals.masked_fill(~kept, logits.shape[1]).argsort(dim=1)[:, : room.objects]
        boxes = snap(boxes[owners, rows].flatten(0, 1))
        encodings, _ = self._model.coder.encode(images, owners.expand_as(rows).flatten(), boxes)
        objects = torch.cat([boxes, scores[owners, rows].reshape(-1, 1), encodings], dim=1).view(*rows.shape, -1)
        needs = torch.stack([present.sum(dim=1).clamp(max=self.most_proposals), kept.sum(dim=1)], dim=1)
        return torch.cat([torch.nn.functional.pad(needs.float(), (0, objects.shape[2] - 2))[:, None], objects], dim=1)


def _vote(boxes: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    """`voting.vote` for boxes (B, M, 4) in order of rank: which are kept, and all means. Padding has a score of 0."""
    low, high = boxes[..., :2] - 1, boxes[..., 2:] + 1

    def overlap(axis: int) -> Tensor:
        starts, ends = low[..., axis], high[..., axis]
        span = torch.minimum(ends[..., None], ends[:, None])
        return span.sub_(torch.maximum(starts[..., None], starts[:, None])).relu_()

    sizes = high - low
    shared, areas = overlap(0).mul_(overlap(1)), sizes[..., 0] * sizes[..., 1]
    agree = shared.div_((areas[..., None] + areas[:, None]).sub_(shared)) > SAME_OBJECT_IOU
    # Padding comes last, so it beats nothing, and its weight is 0.
    kept = (scores > 0) & ~agree.tril(-1).any(dim=2)
    shares = agree * scores[:, None]
    return kept, shares @ boxes / shares.sum(dim=2, keepdim=True).clamp(min=1e-6)
