"""Trains a student to give its teacher's outputs."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import trange

from ocperception.agents.refactor.settings import StudyRecipe

_LEVEL_WEIGHT = 0.1
"""Of the error that all of a frame's outputs share, and that therefore changes no action."""
_DATA_RATE = 0.3
_DATA_RANGE = (-5.0, 0.5)


def value_errors(outputs: Tensor, targets: Tensor) -> Tensor:
    """Each frame's squared error on the teacher's outputs."""
    errors = outputs - targets
    level = errors.mean(dim=1, keepdim=True)
    if targets.shape[1] == 1:  # A sum must be exact, and a plain square would make an unsure digit a compromise.
        return nn.functional.smooth_l1_loss(outputs[:, 0], targets[:, 0], reduction="none", beta=0.2)
    return (errors - level).square().mean(dim=1) + _LEVEL_WEIGHT * level[:, 0].square()


def squared_errors(outputs: Tensor, targets: Tensor) -> Tensor:
    """The published loss."""
    return (outputs - targets).square().mean(dim=1)


def action_errors(outputs: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy on the teacher's best actions."""
    best = (targets >= targets.amax(dim=1, keepdim=True) - 1e-6).float()
    return nn.functional.cross_entropy(outputs, best / best.sum(dim=1, keepdim=True), reduction="none")


_ERRORS = {"values": value_errors, "squares": squared_errors, "actions": action_errors}


def learning_rate(recipe: StudyRecipe, step: int) -> float:
    """At a step that is counted from 0."""
    if recipe.rate_drops is None:
        share = (step + 1) / recipe.steps
        return recipe.learning_rate * min(share / 0.03, 1.01 - share)
    return recipe.learning_rate * math.prod(factor for at, factor in recipe.rate_drops if step / recipe.steps >= at)


class DataParameters:
    """A learned number for each sample, whose softmax weights a batch.

    This mutes frames that no student can fit, such as those with a missed object.
    """

    def __init__(self, samples: int) -> None:
        self.values = torch.zeros(samples)

    def weighted(self, rows: Tensor, losses: Tensor) -> Tensor:
        """The loss of the batch of samples `rows`. It also takes a gradient step on their numbers."""
        weights = self.values[rows].softmax(dim=0)
        loss = weights @ losses
        # The loss's own gradient, relative to the loss, so that the rate suits every task and stage.
        slopes = (len(rows) * weights * (losses / (loss + 1e-12) - 1)).detach()
        self.values[rows] = (self.values[rows] - _DATA_RATE * slopes.clamp(max=3)).clamp(*_DATA_RANGE)
        return loss


def imitate(
    network: nn.Module,
    inputs: Callable[[Tensor], Any],
    targets: Tensor,
    recipe: StudyRecipe,
    title: str,
    progress: bool,
) -> None:
    """Train a network in place. `inputs` gives what it takes for some rows of `targets`, the teacher's (N, outputs)."""
    is_plain = recipe.rate_drops is not None
    optimizer = (
        torch.optim.Adam(network.parameters(), fused=True)
        if is_plain
        else torch.optim.AdamW(network.parameters(), betas=(0.9, 0.99), fused=True)
    )
    data, errors = DataParameters(len(targets)), _ERRORS[recipe.loss]
    network.train()
    for step in trange(recipe.steps, desc=title, unit="step", mininterval=1, disable=not progress):
        share = (step + 1) / recipe.steps
        optimizer.param_groups[0]["lr"] = learning_rate(recipe, step)
        rows = torch.randint(len(targets), (recipe.batch,))
        losses = errors(network(inputs(rows)), targets[rows])
        # Early on, a large error means a hard frame, not a faulty one.
        loss = data.weighted(rows, losses) if recipe.data_parameters and share > 0.3 else losses.mean()
        optimizer.zero_grad()
        loss.backward()
        if not is_plain:
            nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimizer.step()
    network.eval()
