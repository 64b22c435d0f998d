"""The dueling network's two passes in numpy. At this size, an update by autograd takes about 1.5 times as long."""

import numpy as np
import torch
from stable_baselines3.dqn.policies import QNetwork
from torch import nn

from ocperception.agents.dqn.layer_norm import back_through_norm, norm_and_relu
from ocperception.kernels.compiling import reordering_kernel


class FastNetwork:
    """Works on the memory of a `DuelingQNetwork`'s own weights, so any torch optimiser can follow `backward`."""

    @staticmethod
    def supports(network: QNetwork) -> bool:
        """Whether the network is float32 on the CPU, with ReLUs and no weights in its features extractor."""
        return (
            network.activation_fn is nn.ReLU
            and not any(True for _ in network.features_extractor.parameters())
            and all(own.is_cpu and own.dtype == torch.float32 and own.requires_grad for own in network.parameters())
        )

    def __init__(self, network: QNetwork) -> None:
        self._network = network
        self._parameters = list(network.parameters())
        arrays = [parameter.detach().numpy() for parameter in self._parameters]
        self._hidden = [arrays[start : start + 4] for start in range(0, len(arrays) - 2, 4)]
        self._head = arrays[-2:]
        self._dueling = _dueling_matrix(int(network.action_space.n))

    def __call__(self, observations: torch.Tensor) -> torch.Tensor:
        rows = self._network.extract_features(observations, self._network.features_extractor).numpy()
        activations, norms = [rows], []
        for weight, bias, gain, shift in self._hidden:
            normed = rows @ weight.T
            rows, scales = norm_and_relu(normed, bias, gain, shift)
            activations.append(rows)
            norms.append((normed, scales))
        weight, bias = self._head
        self._activations, self._norms = activations, norms
        return torch.from_numpy(rows @ (self._dueling @ weight).T + self._dueling @ bias)

    def backward(self, actions: np.ndarray, slopes: np.ndarray, max_norm: float) -> None:
        """Set the clipped gradients of a loss with these `slopes` in the latest call's values of `actions`."""
        error = self._dueling[actions] * slopes[:, None]
        weight = self._head[0]
        gradients = [error.T @ self._activations[-1], error.sum(axis=0)]
        for depth in reversed(range(len(self._hidden))):
            error = error @ weight
            weight, _, gain, _ = self._hidden[depth]
            sums = back_through_norm(error, self._activations[depth + 1], *self._norms[depth], gain)
            gradients[:0] = [error.T @ self._activations[depth], *sums]
        scale = max_norm / (np.sqrt(sum(np.vdot(part, part) for part in gradients)) + 1e-6)
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = torch.from_numpy(gradient * np.float32(scale) if scale < 1 else gradient)


@reordering_kernel
def _dueling_matrix(actions: int) -> np.ndarray:
    """From a value and advantages to action values."""
    matrix = np.full((actions, 1 + actions), -1 / actions, np.float32)
    for action in range(actions):
        matrix[action, 0] = 1
        matrix[action, 1 + action] += 1
    return matrix
