"""Slot Attention (Locatello et al., 2020), with learned first slots."""

import math
from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, pad, pixel_shuffle

from ocperception.core.architecture import CELL, TRUNK_CELL, SlotSettings, trunk_grid
from ocperception.models.layers import mlp
from ocperception.models.masks import output_from_masks
from ocperception.models.outputs import Guide, ModelOutput, Objects
from ocperception.models.slot_attention.encoders import ENCODERS

_OCTAVES = 4


def _places(rows: int, columns: int) -> Tensor:
    """(rows * columns, 4 * _OCTAVES) waves along both axes."""
    grid = torch.cartesian_prod((torch.arange(rows) + 0.5) / rows, (torch.arange(columns) + 0.5) / columns)
    angles = (math.pi * grid[..., None] * 2 ** torch.arange(_OCTAVES)).flatten(1)
    return torch.cat([angles.sin(), angles.cos()], dim=1)


class _Attention(nn.Module):
    def __init__(self, settings: SlotSettings) -> None:
        super().__init__()
        self.iterations, width = settings.iterations, settings.width
        self.first_slots = nn.Parameter(torch.randn(settings.count, width))
        self.inputs = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.LayerNorm(width))
        self.keys, self.values = nn.Linear(width, width, bias=False), nn.Linear(width, width, bias=False)
        self.queries = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width, bias=False))
        self.gate = nn.GRUCell(width, width)
        self.refine = nn.Sequential(nn.LayerNorm(width), mlp(width, 2 * width, width))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """From (B, N, D): the slots (B, K, D), and each one's share of each cell (B, K, N)."""
        inputs, slots = self.inputs(features), self.first_slots.expand(len(features), -1, -1)
        for _ in range(self.iterations):
            # Keys and values are linear, so they can be applied to the few slots instead of the many cells.
            queries = self.queries(slots) @ self.keys.weight / math.sqrt(slots.shape[2])
            shares = (queries @ inputs.transpose(1, 2)).softmax(dim=1)
            updates = self.values(shares @ inputs / (shares.sum(dim=2, keepdim=True) + 1e-3))
            slots = self.gate(updates.flatten(0, 1), slots.flatten(0, 1)).view_as(updates)
            slots = slots + self.refine(slots)
        return slots, shares


class SlotAttention(nn.Module):
    anchors = None
    cell_size = float(CELL)
    mixed_precision = False
    places: Tensor
    coarse_places: Tensor

    def __init__(self, settings: SlotSettings, frame_size: tuple[int, int]) -> None:
        super().__init__()
        self.settings, self._grid = settings, trunk_grid(frame_size)
        self.encoder = ENCODERS[settings.encoder](settings.width)
        self.encoder_places = nn.Linear(4 * _OCTAVES, settings.width)
        self.attention = _Attention(settings)
        self.decoder_places = nn.Linear(4 * _OCTAVES, settings.width)
        # A spatial broadcast decoder, which draws colour and opacity for 2x2 cells at a time.
        self.decoder = mlp(settings.width, settings.width, 4 * 4)
        self.register_buffer("places", _places(2 * self._grid[0], 2 * self._grid[1]), persistent=False)
        self.register_buffer("coarse_places", _places(*self._grid), persistent=False)

    def forward(self, frames: Tensor, guide: Guide | None = None) -> ModelOutput:
        height, width = frames.shape[1:3]
        images = pad(frames.permute(0, 3, 1, 2) / 255, (0, -width % TRUNK_CELL, 0, -height % TRUNK_CELL), "replicate")
        with torch.autocast(images.device.type, torch.bfloat16) if self.mixed_precision else nullcontext():
            features = self.encoder(images)
        slots, shares = self.attention(features.float().flatten(2).transpose(1, 2) + self.encoder_places(self.places))
        decoded = slice(self.settings.reconstructed_frames)
        errors = self._decode(slots[decoded]) - avg_pool2d(images[decoded], CELL)
        masks = shares.unflatten(2, features.shape[2:])[..., : -(-height // CELL), : -(-width // CELL)]
        return output_from_masks(masks, slots, errors.square().sum(dim=1).mean(), CELL)

    def _decode(self, slots: Tensor) -> Tensor:
        layers = self.decoder(slots[:, :, None] + self.decoder_places(self.coarse_places))
        colors, opacity = pixel_shuffle(layers.transpose(2, 3).unflatten(3, self._grid), 2).split([3, 1], dim=2)
        return (opacity.softmax(dim=1) * (0.5 + colors)).sum(dim=1)

    @torch.no_grad()
    def detect(self, frames: Tensor, area: tuple[int, int, int, int]) -> Objects:
        """The slots that hold an object. All of the frame is looked at, whatever the `area`."""
        return self(frames).objects
