"""Adam, and Muon for the hidden matrices, with which the compact SPACE learns in far fewer steps."""

from typing import Any

import torch
from torch import Tensor

from ocperception.models.space.model import Space
from ocperception.training.settings import TrainSettings

_MOMENTUM = 0.9
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.7750, 2.0315), 4
_LEAST_OUTPUTS = 16
"""A narrower matrix is an output layer."""


def make_optimizer(model: torch.nn.Module, settings: TrainSettings) -> torch.optim.Optimizer:
    groups: list[dict[str, Any]] = [{"params": list(model.parameters()), "lr": settings.learning_rate}]
    if isinstance(model, Space) and settings.background_rate is not None:
        groups[0]["params"] = [*model.proposer.parameters(), *model.coder.parameters()]
        groups.append({"params": model.background.parameters(), "lr": settings.background_rate})
    if isinstance(model, Space) and settings.matrix_rate:
        parts = *model.proposer.parameters(), *model.coder.encoder.parameters()
        matrices = [own for own in parts if own.ndim > 1 and len(own) >= _LEAST_OUTPUTS]
        groups[0]["params"] = [own for own in groups[0]["params"] if own not in set(matrices)]
        groups.append({"params": matrices, "lr": settings.matrix_rate, "is_muon": True})
    return _AdamAndMuon(groups, betas=(0.9, 0.99), fused=True)


class _AdamAndMuon(torch.optim.Adam):
    """torch's own Muon is recent, takes no convolutions, and would need a second optimizer in each checkpoint."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        groups = self.param_groups
        self.param_groups = [group for group in groups if "is_muon" not in group]
        super().step()
        self.param_groups = groups
        for group in (group for group in groups if "is_muon" in group):
            for matrix in (own for own in group["params"] if own.grad is not None):
                state = self.state[matrix] or {"step": torch.tensor(0.0), "momentum": torch.zeros_like(matrix)}
                self.state[matrix] = state
                ahead = matrix.grad.lerp(state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
                matrix.sub_(_orthogonal(ahead.flatten(1)).view(matrix.shape), alpha=group["lr"])


def _orthogonal(matrix: Tensor) -> Tensor:
    """With singular values near 1."""
    matrix, (linear, cubic, quintic) = matrix / (matrix.norm() + 1e-12), _NEWTON_SCHULZ
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
