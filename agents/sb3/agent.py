"""An agent that is a frozen SB3 policy over object vectors."""

import os
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from stable_baselines3.common.policies import BasePolicy

from ocperception.agents.algorithms import ALGORITHMS
from ocperception.agents.dqn.fast_network import FastNetwork
from ocperception.agents.dqn.policy import runs_fast
from ocperception.agents.sb3.networks import acting_part, checked_network, frozen_policy, weight_arrays
from ocperception.agents.vector_agent import VectorAgent
from ocperception.core.torch_state import torch_defaults
from ocperception.formats.files import FormatError, blame
from ocperception.formats.fingerprints import fingerprint
from ocperception.formats.store import read_weights, write_with_weights
from ocperception.formats.upgrades.bundle import schema_facts
from ocperception.kernels.interrupts import interruptible


@dataclass(frozen=True, eq=False, kw_only=True)
class SB3Agent(VectorAgent):
    """An `Agent` that is a frozen SB3 policy.

    Args:
        policy: With its features extractor.
        algorithm: A key of `ALGORITHMS`.
        network: That of its recipe.
    """

    policy: BasePolicy
    algorithm: str
    network: dict[str, Any]

    def __repr__(self) -> str:
        return f"<{self.algorithm} agent for {self.game}, over {', '.join(self.schema.features)}>"

    @interruptible
    @torch_defaults()
    def predict(
        self,
        observation: np.ndarray,
        state: tuple[np.ndarray, ...] | None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...] | None]:
        """As in SB3, for one observation or a batch. Q-learning agents are always greedy."""
        observation = self._checked(observation)
        if self.mirror is not None:
            observation, turned = self.mirror.fold(observation, self.schema)
        if self._fast_network is None:
            choice, state = self.policy.predict(observation, state, episode_start, deterministic)
        else:
            values = self._fast_network(torch.from_numpy(np.array(observation, np.float32, ndmin=2)))
            choice = values.numpy().argmax(axis=1).reshape(observation.shape[:-1])
        actions = np.asarray(self.actions_used[choice])
        return actions if self.mirror is None else self.mirror.unfold(actions, turned), state

    @property
    def without(self) -> tuple[str, ...]:
        """The classes and concepts that it cannot see."""
        return tuple(self.network.get("without", ()))

    @property
    def has_action_values(self) -> bool:
        return ALGORITHMS[self.algorithm].has_action_values

    @torch_defaults()
    def action_values(self, vector: np.ndarray) -> np.ndarray:
        """A Dueling DQN's value of each of the game's actions, for one vector or a row for each of a batch.

        Actions that it never uses are a little under the rest.
        """
        if not self.has_action_values:
            names = " and ".join(name for name, entry in ALGORITHMS.items() if entry.has_action_values)
            raise ValueError(f"Only {names} agents have action values, not {self.algorithm}. Use predict.")
        vectors = np.array(self._checked(vector), np.float32, ndmin=2)
        if self.mirror is not None:
            vectors, turned = self.mirror.fold(vectors, self.schema)
        network = self._fast_network or acting_part(self.policy)
        own = network(torch.from_numpy(vectors).to(self.policy.device)).detach().cpu().numpy()
        values = np.empty((len(own), self.action_space.n))
        values[:] = (own.min(axis=1) - own.std(axis=1))[:, None]
        values[:, self.actions_used] = own
        if self.mirror is not None:
            values[turned] = values[turned][:, self.mirror.actions]
        return values if np.ndim(vector) == 2 else values[0]

    @property
    def fingerprint(self) -> str:
        """Equal for agents that play alike, wherever they lie and however they were made."""
        facts = schema_facts(self.schema), self.actions_used.tolist(), self.mirror and asdict(self.mirror)
        return fingerprint((*facts, *sorted(self.without)), weight_arrays(acting_part(self.policy)))

    @cached_property
    def _fast_network(self) -> FastNetwork | None:
        """SB3's own `predict` costs more than an emulator step."""
        network = acting_part(self.policy)
        return FastNetwork(network) if runs_fast(network) else None

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """See `Agent.save`."""
        tensors = {
            name: tensor.detach().cpu().clone() for name, tensor in acting_part(self.policy).state_dict().items()
        }
        manifest = self._manifest() | {"algorithm": self.algorithm, "network": self.network}
        write_with_weights(Path(folder), "agent", manifest, safetensors.torch.save(tensors), overwrite)

    @classmethod
    def load(cls, folder: Path, manifest: dict[str, Any], device: str = "cpu") -> "SB3Agent":
        """From a folder and the contents of its `agent.json`."""
        path = folder / "agent.json"
        with blame(path):
            algorithm, network = manifest["algorithm"], checked_network(manifest["network"])
            fields = cls._read_fields(manifest)
            try:
                weights = safetensors.torch.load(read_weights(folder, manifest))
                policy = frozen_policy(algorithm, network, fields["schema"], len(fields["actions_used"]), weights)
            except RuntimeError as error:
                raise FormatError(f"{path} does not describe the weights beside it: {error}") from error
        return cls(policy=policy.to(device), algorithm=algorithm, network=network, **fields)
