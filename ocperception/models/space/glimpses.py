"""The what latent: cutting objects out, coding them, and drawing them back."""

import torch
from torch import Tensor, nn

from ocperception.core.architecture import SpaceSettings
from ocperception.models.layers import mlp


def cut_glimpses(images: Tensor, frames: Tensor, boxes: Tensor, size: int) -> Tensor:
    """(M, size, size, 3) from (B, H, W, 3): the pixels under an even grid of points in each box."""
    _, height, width, _ = images.shape
    fractions = (2 * torch.arange(size, device=boxes.device) + 1).expand(len(boxes), 2, size)
    edges = boxes.long()
    # Whole numbers throughout, so that every device picks the same pixels.
    points = edges[:, :2, None] + (edges[:, 2:] - edges[:, :2])[..., None] * fractions // (2 * size)
    columns, rows = points[:, 0].clamp(0, width - 1), points[:, 1].clamp(0, height - 1)
    pixels = ((frames[:, None] * height + rows) * width)[:, :, None] + columns[:, None, :]
    return images.flatten(0, 2).index_select(0, pixels.flatten()).view(len(boxes), size, size, 3)


def blend_glimpses(images: Tensor, frames: Tensor, boxes: Tensor, size: int) -> Tensor:
    """`cut_glimpses` for float images and any boxes. It is bilinear, so that the boxes get a gradient."""
    count, height, width, _ = images.shape
    fractions = (torch.arange(size, device=boxes.device) + 0.5) / size
    points = boxes[:, :2, None] + (boxes[:, 2:] - boxes[:, :2])[..., None] * fractions
    columns = points[:, 0] / width
    rows = (points[:, 1].clamp(0.5, height - 0.5) / height + frames[:, None]) / count
    grid = 2 * torch.stack(torch.broadcast_tensors(columns[:, None], rows[..., None]), dim=3) - 1
    sheet = images.flatten(0, 1).permute(2, 0, 1)[None]
    samples = nn.functional.grid_sample(sheet, grid.flatten(0, 1)[None], padding_mode="border", align_corners=False)
    return samples[0].permute(1, 2, 0).unflatten(0, (len(boxes), size))


class GlimpseCoder(nn.Module):
    def __init__(self, settings: SpaceSettings) -> None:
        super().__init__()
        self.size = settings.glimpse
        self.encoder = mlp(settings.encoder_inputs, settings.coder_width, 2 * settings.what_dim)
        self.decoder = mlp(settings.what_dim, settings.coder_width, 4 * settings.glimpse**2)

    def encode(self, images: Tensor, frames: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """Mean and raw spread of the what latent, for boxes with whole-pixel edges. `images` are uint8 or in [0, 1]."""
        glimpses = cut_glimpses(images, frames, boxes, self.size)
        return self.read(glimpses if glimpses.is_floating_point() else glimpses.float().div_(255), boxes)

    def read(self, glimpses: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """`encode` for glimpses that are already cut, in [0, 1]."""
        # A glimpse hides the scale, so the size goes in beside it.
        log_sizes = (boxes[:, 2:] - boxes[:, :2]).log()
        mean, spread = self.encoder(torch.cat([glimpses.flatten(1) - 0.5, log_sizes], dim=1)).chunk(2, dim=1)
        return mean, spread

    def decode(self, what: Tensor) -> Tensor:
        """(M, 4, size, size) colour and opacity."""
        return self.decoder(what).sigmoid().view(len(what), 4, self.size, self.size)


def paste_glimpses(
    sprites: Tensor, frames: Tensor, boxes: Tensor, presence: Tensor, depth: Tensor, canvas: tuple[int, int, int]
) -> tuple[Tensor, Tensor]:
    """The foreground's colour (B, H, W, 3) and opacity (B, H, W). Only pixels inside boxes are computed."""
    batch, height, width = canvas
    sums = boxes.new_zeros(batch * height * width, 5)
    if len(boxes):
        limit = boxes.new_tensor([width, height])
        low = boxes[:, :2].detach().floor().clamp(min=0).minimum(limit).long()
        spans = (boxes[:, 2:].detach().ceil().minimum(limit).long() - low).clamp(min=0)
        areas = spans.prod(dim=1)
        owner = torch.repeat_interleave(areas)
        within = torch.arange(len(owner), device=owner.device) - (areas.cumsum(0) - areas)[owner]
        pixels = low[owner] + torch.stack([within % spans[owner, 0], within // spans[owner, 0]], dim=1)
        own = torch.cat([boxes, presence[:, None], torch.sigmoid(-depth)[:, None]], dim=1).index_select(0, owner)
        rgba = _sample_sprites(sprites, owner, (pixels + 0.5 - own[:, :2]) / (own[:, 2:4] - own[:, :2]))
        # The share of the pixel that the box covers gives edges a gradient.
        covered = (torch.minimum(own[:, 2:4], pixels + 1) - torch.maximum(own[:, :2], pixels)).clamp(0, 1)
        opacity = rgba[:, 3] * own[:, 4] * covered[:, 0] * covered[:, 1]
        weights = (opacity * own[:, 5])[:, None]
        targets = (frames[owner] * height + pixels[:, 1]) * width + pixels[:, 0]
        sums = sums.index_add(0, targets, torch.cat([rgba[:, :3] * weights, opacity[:, None] * weights, weights], 1))
    totals, weight = sums.view(batch, height, width, 5).split([4, 1], dim=3)
    colors, alpha = (totals / (weight + 1e-6)).split([3, 1], dim=3)
    return colors, alpha[..., 0]


def _sample_sprites(sprites: Tensor, owner: Tensor, fractions: Tensor) -> Tensor:
    """(P, 4) bilinear samples, each from its owner's sprite, taken from one tall sheet of all sprites."""
    count, channels, size, _ = sprites.shape
    sheet = sprites.transpose(0, 1).reshape(1, channels, count * size, size)
    inside = fractions.clamp(0.5 / size, 1 - 0.5 / size)
    grid = torch.stack([inside[:, 0], (inside[:, 1] + owner) / count], dim=1) * 2 - 1
    return nn.functional.grid_sample(sheet, grid[None, None], align_corners=False)[0, :, 0].T
