"""AdamW for one flat array. At this size, torch spends ten times as long on the call as on the sums."""

from typing import Any

import numpy as np
import torch

from ocperception.kernels.compiling import reordering_kernel

_FIRST_DECAY, _SECOND_DECAY, _EPS = 0.9, 0.99, 1e-5
_MOMENTS = ("exp_avg", "exp_avg_sq")
_TINY = np.float32(1e-30)
"""Moments of unused inputs decay until they are denormal, and those are slow."""


class AdamW:
    """Changes `weights` in place, by what `gradients` hold at each step. Its state has torch's layout."""

    def __init__(self, weights: np.ndarray, gradients: np.ndarray, weight_decay: float) -> None:
        self._weights, self._gradients, self._weight_decay = weights, gradients, weight_decay
        self._moments, self._steps = np.zeros((2, len(weights)), np.float32), 0

    def step(self, rate: float) -> None:
        self._steps += 1
        first, second = 1 - _FIRST_DECAY**self._steps, (1 - _SECOND_DECAY**self._steps) ** 0.5
        factors = np.array([1 - rate * self._weight_decay, rate * second / first, _EPS * second], np.float32)
        _update(self._weights, self._gradients, *self._moments, *factors)

    def state_dict(self) -> dict[str, Any]:
        moments = {name: torch.tensor(own) for name, own in zip(_MOMENTS, self._moments, strict=True)}
        return {"state": {0: {"step": self._steps, **moments}}}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for own in state["state"].values():
            self._steps, self._moments[:] = int(own["step"]), [own[name].numpy() for name in _MOMENTS]


@reordering_kernel
def _update(
    weights: np.ndarray,
    gradients: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    kept: float,
    rate: float,
    eps: float,
) -> None:
    for index in range(len(weights)):
        gradient = gradients[index]
        mean = means[index] + np.float32(1 - _FIRST_DECAY) * (gradient - means[index])
        square = squares[index] + np.float32(1 - _SECOND_DECAY) * (gradient * gradient - squares[index])
        means[index], squares[index] = mean if abs(mean) > _TINY else np.float32(0), max(square, _TINY)
        weights[index] = kept * weights[index] - rate * mean / (np.sqrt(square) + eps)
