"""The terms of SPACE's evidence lower bound."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

from ocperception.core.checks import check_int, check_number


@dataclass(frozen=True, kw_only=True)
class ElboSettings:
    """The terms of SPACE's own loss, the evidence lower bound.

    Args:
        foreground_std: Of a pixel around an object's colour.
        background_std: Of a pixel around the background's colour.
        presence_prior: Prior probability that a proposal holds an object.
        first_presence_prior: If set, the prior falls geometrically from here during training.
        scale_std: Of the prior on a box's log size around its anchor's. Without motion, a wide one lets a box cover the
            frame.
        shift_std: Of the prior on a box's place around its anchor's, in cells.
        temperature: Of the relaxed presence samples.
        first_temperature: If set, the temperature falls linearly from here during training.
        annealing: The shares of training at which the prior and the temperature start and stop falling.
        reconstructed_frames: Frames of each batch that are decoded; decoding costs more than detecting.
        every: Only every n-th step decodes, and its decoding counts n times.
        rendered_proposals: Without motion, the proposals of a decoded frame that are tried even if their presence is
            low.
        what_weight: The weight of the divergence of an object's encoding from its prior.
        what_warm_up: The share of training over which that weight rises from 0. Without motion, the full weight can
            blank the encodings before they have learned colour, and rare objects are then never found.
    """

    foreground_std: float = 0.2
    background_std: float = 0.1
    presence_prior: float = 0.002
    first_presence_prior: float | None = None
    scale_std: float = 1.0
    shift_std: float = 1.0
    temperature: float = 0.5
    first_temperature: float | None = None
    annealing: tuple[float, float] = (0.0, 1.0)
    reconstructed_frames: int = 1
    every: int = 1
    rendered_proposals: int = 32
    what_weight: float = 1.0
    what_warm_up: float = 0.0

    def __post_init__(self) -> None:
        for name in ("foreground_std", "background_std", "scale_std", "shift_std", "temperature"):
            check_number(name, getattr(self, name), 1e-4, 100)
        for prior in (self.presence_prior, self.first_presence_prior or self.presence_prior):
            check_number("a presence prior", prior, 1e-30, 0.999)
        check_number("first_temperature", self.first_temperature or self.temperature, 1e-4, 100)
        start, end = self.annealing
        check_number("the end of annealing", end, check_number("the start of annealing", start, 0, 0.999) + 1e-3, 1)
        check_int("reconstructed_frames", self.reconstructed_frames, 1, 512)
        check_int("every", self.every, 1, 1000)
        check_int("rendered_proposals", self.rendered_proposals, 1, 2048)
        check_number("what_weight", self.what_weight, 0, 1000)
        check_number("what_warm_up", self.what_warm_up, 0, 1)

    def at(self, progress: float) -> "ElboSettings":
        """These settings, with the presence prior, the temperature and the `what_weight` of a point in training.

        `progress` runs from 0 to 1.
        """
        start, end = self.annealing
        fallen = min(max((progress - start) / (end - start), 0), 1)
        prior, heat = self.first_presence_prior or self.presence_prior, self.first_temperature or self.temperature
        return replace(
            self,
            presence_prior=prior * (self.presence_prior / prior) ** fallen,
            temperature=heat + fallen * (self.temperature - heat),
            what_weight=self.what_weight * (progress / self.what_warm_up if progress < self.what_warm_up else 1),
        )


def sample_normal(mean: Tensor, raw_spread: Tensor, prior_std: Tensor | float = 1.0) -> tuple[Tensor, Tensor]:
    """A sample, and each row's KL divergence from a normal around zero."""
    std = softplus(raw_spread - 2) + 1e-4  # Starts narrow, so that early samples carry information.
    divergence = 0.5 * ((mean**2 + std**2) / prior_std**2 - 1) - (std / prior_std).log()
    return mean + std * torch.randn_like(mean), divergence.sum(dim=-1)


def sample_logits(logits: Tensor) -> Tensor:
    """Their sigmoid, after division by a temperature, is a relaxed presence."""
    return logits + torch.rand_like(logits).logit(eps=1e-6)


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
