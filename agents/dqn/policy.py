"""The Dueling DQN's network, and the SB3 policy that holds it."""

from typing import Any, TypeGuard

import torch
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import nn

from ocperception.agents.dqn.fast_network import FastNetwork


class DuelingHead(nn.Module):
    """One layer that gives the state's value and each action's advantage, and joins them."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, 1 + actions)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        outputs = self.linear(hidden)
        value, advantages = outputs[:, :1], outputs[:, 1:]
        return value + advantages - advantages.mean(dim=1, keepdim=True)


class DuelingQNetwork(QNetwork):
    """Hidden layers with layer norm, and a `DuelingHead`. It takes the arguments of SB3's `QNetwork`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        layers: list[nn.Module] = []
        inputs = self.features_dim
        for width in self.net_arch:
            layers += [nn.Linear(inputs, width), nn.LayerNorm(width), self.activation_fn()]
            inputs = width
        self.q_net = nn.Sequential(*layers, DuelingHead(inputs, int(self.action_space.n)))


def runs_fast(network: nn.Module) -> TypeGuard[DuelingQNetwork]:
    """Whether `FastNetwork` can stand in for it."""
    return isinstance(network, DuelingQNetwork) and FastNetwork.supports(network)


class DuelingPolicy(DQNPolicy):
    """SB3's `DQNPolicy` over a `DuelingQNetwork`. By default it has two hidden layers of 256."""

    def __init__(self, *args: Any, net_arch: list[int] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, net_arch=[256, 256] if net_arch is None else net_arch, **kwargs)  # type: ignore[misc]

    def make_q_net(self) -> QNetwork:
        return DuelingQNetwork(**self._update_features_extractor(self.net_args, features_extractor=None)).to(
            self.device
        )
