"""A dueling Q-network over a set of objects."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ocperception.agents.learning.scenes import Inputs

_OBJECT_UNITS, _SCENERY_UNITS, _UNITS = 64, 32, 192
_PARTS = ("UP", "DOWN", "LEFT", "RIGHT", "FIRE")
_OWN_SHARE = 0.5
"""The weight of what an action has to itself, beside what it shares with others."""


class SetNetwork(nn.Module):
    """One small network reads each object, and the strongest responses join the overview and the scenery.

    Args:
        input_sizes: From `SceneReader`.
        action_names: Actions share what they learn through the parts of their names, such as UP and FIRE.
    """

    mixing: torch.Tensor

    def __init__(self, input_sizes: Sequence[int], action_names: Sequence[str]) -> None:
        super().__init__()
        of_object, of_overview, of_scenery = input_sizes
        # Without biases, a missing object gives zeros, which the maximum ignores.
        self.objects = nn.Linear(of_object, _OBJECT_UNITS, bias=False)
        self.responses = nn.Linear(_OBJECT_UNITS, _OBJECT_UNITS, bias=False)
        self.scenery = nn.Linear(of_scenery, _SCENERY_UNITS) if of_scenery else None
        self.first = nn.Linear(_OBJECT_UNITS + of_overview + _SCENERY_UNITS * bool(of_scenery), _UNITS)
        self.second = nn.Linear(_UNITS, _UNITS)
        self.register_buffer("mixing", _mixing(action_names), persistent=False)
        self.head = nn.Linear(_UNITS, self.mixing.shape[0])
        for layer in (self.objects, self.responses):
            nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, inputs: Inputs) -> torch.Tensor:
        objects, overview, scenery = map(torch.from_numpy, inputs)
        responses = self.responses(self.objects(objects).relu_())
        # As a picture with its channels last, for which torch's pooling is fastest.
        strongest = functional.max_pool2d(responses[:, None].permute(0, 3, 1, 2), (1, objects.shape[1]))
        parts = [strongest.flatten(1).relu(), overview]
        if self.scenery is not None:
            parts.append(self.scenery(scenery).relu_())
        hidden = functional.layer_norm(self.first(torch.cat(parts, 1)), (_UNITS,)).relu()
        hidden = functional.layer_norm(self.second(hidden), (_UNITS,)).relu()
        return self.head(hidden) @ self.mixing


class NumpyView:
    """A `SetNetwork`'s values from the memory of its own weights. For one scene, torch takes thrice as long."""

    def __init__(self, network: SetNetwork) -> None:
        self._weights = {name: own.detach().numpy().T for name, own in network.named_parameters()}
        self._mixing = network.mixing.numpy()

    def __call__(self, inputs: Inputs) -> np.ndarray:
        responses = (inputs.objects @ self._weights["objects.weight"]).clip(0) @ self._weights["responses.weight"]
        parts = [responses.max(axis=1, initial=0), inputs.overview]
        if inputs.scenery.shape[1]:
            parts.append(np.maximum(self._linear("scenery", inputs.scenery), 0))
        hidden = np.concatenate(parts, axis=1)
        for layer in ("first", "second"):
            hidden = self._linear(layer, hidden)
            hidden -= hidden.sum(axis=1, keepdims=True) / _UNITS
            hidden = np.maximum(hidden, 0) / np.sqrt((hidden * hidden).sum(axis=1, keepdims=True) / _UNITS + 1e-5)
        return self._linear("head", hidden) @ self._mixing

    def _linear(self, layer: str, rows: np.ndarray) -> np.ndarray:
        return rows @ self._weights[f"{layer}.weight"] + self._weights[f"{layer}.bias"]


def _mixing(names: Sequence[str]) -> torch.Tensor:
    """(outputs, actions): from a value, the parts' advantages and the actions' own, to action values."""
    parts = [[float(part in name) for name in names] for part in _PARTS]
    advantages = torch.cat([torch.tensor(parts), _OWN_SHARE * torch.eye(len(names))])
    return torch.cat([torch.ones(1, len(names)), advantages - advantages.mean(dim=1, keepdim=True)])
