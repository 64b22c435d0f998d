"""The terms of SPACE's evidence lower bound."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus


@dataclass(frozen=True)
class ElboSettings:
    foreground_std: float = 0.2
    """Of a pixel around an object's colour."""
    background_std: float = 0.1
    """Of a pixel around the background's colour."""
    presence_prior: float = 0.002
    """Prior probability that a proposal holds an object."""
    temperature: float = 0.5
    """Of the relaxed presence samples."""
    reconstructed_frames: int = 1
    """Frames of each batch that are decoded; decoding costs more than detecting."""
    rendered_proposals: int = 32
    """Without motion, the proposals of a decoded frame that are tried even if their presence is low."""


def sample_normal(mean: Tensor, raw_spread: Tensor) -> tuple[Tensor, Tensor]:
    """A sample, and each row's KL divergence from the standard normal."""
    std = softplus(raw_spread - 2) + 1e-4  # Starts narrow, so that early samples carry information.
    return mean + std * torch.randn_like(mean), (0.5 * (mean**2 + std**2 - 1) - std.log()).sum(dim=-1)


def sample_presence(logits: Tensor, temperature: float) -> Tensor:
    return torch.sigmoid((logits + torch.rand_like(logits).logit(eps=1e-6)) / temperature)


def presence_divergence(logits: Tensor, prior: float) -> Tensor:
    on = logits.sigmoid()
    return on * (logsigmoid(logits) - math.log(prior)) + (1 - on) * (logsigmoid(-logits) - math.log1p(-prior))


def log_likelihood(
    images: Tensor, foreground: Tensor, alpha: Tensor, components: Tensor, log_shares: Tensor, settings: ElboSettings
) -> Tensor:
    """Per pixel, under the mixture of the foreground, by `alpha`, and the background's `components` (B, K, H, W, 3)."""

    def log_normal(mean: Tensor, std: float) -> Tensor:
        return ((images - mean).square() @ images.new_ones(3)) * (-0.5 / std**2) - 3 * math.log(
            std * math.sqrt(2 * math.pi)
        )

    background = log_normal(components.transpose(0, 1), settings.background_std).transpose(0, 1) + log_shares
    share = alpha * (1 - 2e-5) + 1e-5
    return torch.logaddexp(
        share.log() + log_normal(foreground, settings.foreground_std),
        (1 - share).log() + (background[:, 0] if components.shape[1] == 1 else background.logsumexp(dim=1)),
    )
