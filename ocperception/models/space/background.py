"""The background: a learned still picture, changed coarsely by a small latent."""

import torch
from torch import Tensor, nn

from ocperception.core.architecture import SpaceSettings

_COARSE = (14, 10)
"""Too coarse to draw a sprite, which leaves the objects to the foreground."""
_WIDTH = 32


class Background(nn.Module):
    def __init__(self, settings: SpaceSettings, frame_size: tuple[int, int]) -> None:
        super().__init__()
        values = 3 * _COARSE[0] * _COARSE[1]
        self.still = nn.Parameter(torch.full((*frame_size, 3), 0.5))
        self.encoder = nn.Sequential(
            nn.Linear(values, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 2 * settings.background_dim)
        )
        self.decoder = nn.Sequential(nn.Linear(settings.background_dim, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, values))

    def encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        coarse = nn.functional.adaptive_avg_pool2d(images.permute(0, 3, 1, 2), _COARSE)
        mean, spread = self.encoder(coarse.flatten(1) - 0.5).chunk(2, dim=1)
        return mean, spread

    def decode(self, latent: Tensor) -> Tensor:
        """(B, H, W, 3)"""
        change = 0.1 * self.decoder(latent).view(len(latent), *_COARSE, 3).permute(0, 3, 1, 2)
        return self.still + nn.functional.interpolate(change, self.still.shape[:2]).permute(0, 2, 3, 1)
