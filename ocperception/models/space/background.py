"""The background models. Each draws what the foreground leaves, too coarsely to draw the objects themselves."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, interpolate

from ocperception.core.architecture import SpaceSettings
from ocperception.models.space.elbo import sample_normal

_COARSE = (14, 10)
_COARSE_VALUES = 3 * _COARSE[0] * _COARSE[1]
_WIDTH = 32
_FRAME_PACE = 20
"""Lets the shared picture settle before the objects have had time to take it for theirs."""


class Scenery(NamedTuple):
    colors: Tensor
    """(B, K, H, W, 3) for each of K components."""
    log_shares: Tensor
    """(B, K, H, W), or a scalar zero for one component."""
    divergence: Tensor


def _two_layers(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, outputs))


def _thumbnails(images: Tensor) -> Tensor:
    return adaptive_avg_pool2d(images.permute(0, 3, 1, 2), _COARSE).flatten(1) - 0.5


class StillBackground(nn.Module):
    """A learned picture, changed coarsely by a small latent."""

    def __init__(self, settings: SpaceSettings, frame_size: tuple[int, int]) -> None:
        super().__init__()
        self.still = nn.Parameter(torch.full((*frame_size, 3), 0.5))
        self.encoder = _two_layers(_COARSE_VALUES, 2 * settings.background_dim)
        self.decoder = _two_layers(settings.background_dim, _COARSE_VALUES)

    def forward(self, images: Tensor) -> Scenery:
        latent, divergence = sample_normal(*self.encoder(_thumbnails(images)).chunk(2, dim=1))
        change = 0.1 * self.decoder(latent).view(len(latent), *_COARSE, 3).permute(0, 3, 1, 2)
        colors = self.still + interpolate(change, self.still.shape[:2]).permute(0, 2, 3, 1)
        return Scenery(colors[:, None], images.new_zeros(()), divergence.sum())


class AutoencoderBackground(nn.Module):
    """Mu et al.'s plain autoencoder: `background_dim` numbers for each 8x8 pixels, and no prior."""

    def __init__(self, settings: SpaceSettings, frame_size: tuple[int, int]) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, _WIDTH, 4, 4), nn.ReLU(), nn.Conv2d(_WIDTH, settings.background_dim, 4, 2, 1)),
            *(nn.Conv2d(settings.background_dim, _WIDTH, 3, padding=1, padding_mode="replicate"), nn.ReLU()),
            *(nn.Conv2d(_WIDTH, 3 * 4, 1), nn.PixelShuffle(2)),
        )

    def forward(self, images: Tensor) -> Scenery:
        size = images.shape[1:3]
        even = interpolate(images.permute(0, 3, 1, 2), [side + -side % 8 for side in size])
        colors = 0.5 + interpolate(self.layers(even - 0.5), size, mode="bilinear")
        return Scenery(colors.permute(0, 2, 3, 1)[:, None], images.new_zeros(()), images.new_zeros(()))


class FramedBackground(AutoencoderBackground):
    """The autoencoder behind a learned picture with holes, which draws what all frames share with sharp edges."""

    def __init__(self, settings: SpaceSettings, frame_size: tuple[int, int]) -> None:
        super().__init__(settings, frame_size)
        self.frame = nn.Parameter(torch.zeros(*frame_size, 4))

    def forward(self, images: Tensor) -> Scenery:
        scenery = super().forward(images)
        colors, opacity = (_FRAME_PACE * self.frame).sigmoid().split([3, 1], dim=2)
        return scenery._replace(colors=scenery.colors.lerp(colors, opacity))


class MixtureBackground(nn.Module):
    """SPACE's own: a recurrent net gives each component a mask, by breaking a stick, and a latent for its colours."""

    def __init__(self, settings: SpaceSettings, frame_size: tuple[int, int]) -> None:
        super().__init__()
        self.components, length = settings.background_components, settings.background_dim
        self.masks = nn.LSTM(_COARSE_VALUES, 2 * length, batch_first=True)
        self.mask_decoder = _two_layers(length, 4 * _COARSE_VALUES // 3)
        self.encoder = _two_layers(_COARSE_VALUES + length, 2 * length)
        self.decoder = _two_layers(length, _COARSE_VALUES)

    def forward(self, images: Tensor) -> Scenery:
        size, thumbnails = images.shape[1:3], _thumbnails(images)[:, None].expand(-1, self.components, -1)
        where, mask_divergence = sample_normal(*self.masks(thumbnails)[0].chunk(2, dim=2))
        what, color_divergence = sample_normal(*self.encoder(torch.cat([thumbnails, where], dim=2)).chunk(2, dim=2))
        cuts = interpolate(self.mask_decoder(where).unflatten(2, (2 * _COARSE[0], -1)), size, mode="bilinear")[:, :-1]
        nothing = images.new_zeros(len(images), 1, *size)
        left = torch.cat([nothing, nn.functional.logsigmoid(-cuts).cumsum(dim=1)], dim=1)
        log_shares = left + torch.cat([nn.functional.logsigmoid(cuts), nothing], dim=1)
        colors = interpolate(self.decoder(what).view(len(images), -1, *_COARSE), size, mode="bilinear").sigmoid()
        colors = colors.unflatten(1, (self.components, 3)).permute(0, 1, 3, 4, 2)
        return Scenery(colors, log_shares, (mask_divergence + color_divergence).sum())


BACKGROUNDS = {
    "still": StillBackground,
    "autoencoder": AutoencoderBackground,
    "framed": FramedBackground,
    "mixture": MixtureBackground,
}
