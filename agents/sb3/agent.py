"""An agent that is a frozen SB3 policy over object vectors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.policies import BasePolicy

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.sb3_policy import SplitPolicy, acting_part
from ocperception.agents.dqn.fast_network import FastNetwork
from ocperception.agents.dqn.policy import runs_fast
from ocperception.agents.features.names import NamedInput
from ocperception.agents.sb3.networks import checked_network, frozen_policy
from ocperception.core.torch_state import torch_defaults


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SB3Agent(Agent):
    policy: BasePolicy
    """With its features extractor."""
    network: dict[str, Any]
    """That of its recipe."""

    @cached_property
    def _split(self) -> SplitPolicy:
        return SplitPolicy(self.policy, self.schema)

    @property
    def inputs(self) -> tuple[NamedInput, ...]:
        return self._split.inputs

    @property
    def measure(self) -> str:
        return self._split.measure

    def encode(self, batch: np.ndarray) -> np.ndarray:
        return self._split.encode(batch)

    def score(self, inputs: np.ndarray) -> np.ndarray:
        return self._split.score(inputs)

    @torch_defaults()
    def _choose(self, batch: np.ndarray, state: Any, episode_start: Any, sample: bool) -> tuple[np.ndarray, Any]:
        if self._fast_network is None:
            return self.policy.predict(batch, state, episode_start, deterministic=not sample)
        return self._fast_network(torch.from_numpy(np.array(batch, np.float32))).numpy().argmax(axis=1), state

    @cached_property
    def _fast_network(self) -> FastNetwork | None:
        """SB3's own `predict` costs more than an emulator step."""
        network = acting_part(self.policy)
        return FastNetwork(network) if runs_fast(network) else None

    def _settings(self) -> dict[str, Any]:
        return {"network": {name: own for name, own in self.network.items() if name != "without"}}

    def _weights(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in acting_part(self.policy).state_dict().items()}

    @classmethod
    def restore(cls, manifest: dict[str, Any], weights: dict[str, np.ndarray], device: str, **fields: Any) -> Self:
        network = checked_network(manifest["network"])
        network |= {"without": list(fields["without"])} if fields["without"] else {}
        tensors = {name: torch.from_numpy(own.copy()) for name, own in weights.items()}
        schema, actions = fields["trained_for"].schema, len(fields["actions_used"])
        policy = frozen_policy(fields["algorithm"], network, schema, actions, tensors)
        return cls(policy=policy.to(device), network=network, **fields)
