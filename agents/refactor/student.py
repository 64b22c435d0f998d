"""A trained GNN with what makes its graphs."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import gymnasium as gym
import numpy as np
import torch

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.env import EnvDescription, stored_bundle
from ocperception.agents.features.names import NamedInput, pooled_inputs
from ocperception.agents.refactor.gnn import GraphNetwork
from ocperception.agents.refactor.observations import Observations
from ocperception.agents.refactor.proposals import DetectorProposer, SlotProposer
from ocperception.agents.refactor.settings import GraphSettings
from ocperception.agents.tasks.pictures import BUILT_IN
from ocperception.core.architecture import SpaceSettings
from ocperception.core.checks import check_int, check_number
from ocperception.core.torch_state import torch_defaults
from ocperception.formats.fingerprints import fingerprint
from ocperception.formats.paths import user_path
from ocperception.models.space.model import Space


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Student(Agent):
    """A GNN that acts on a task's frames, or on an Atari game's object vectors. For Multi-MNIST, it gives the sum."""

    proposer: DetectorProposer | SlotProposer
    """Turns its observations into graphs."""
    network: GraphNetwork

    @classmethod
    def of(
        cls, game: str, proposer: DetectorProposer | SlotProposer, network: GraphNetwork, provenance: dict[str, Any]
    ) -> Self:
        """For a task or an ALE game."""
        if isinstance(proposer, SlotProposer):
            env = EnvDescription.of_game(game, bundle=stored_bundle(game, provenance["bundle"]), schema=proposer.schema)
        else:
            gym_id = own if (own := f"ocperception/{game}-v0") in gym.registry else None
            chosen = {name: provenance[name] for name in ("background", "digits") if provenance[name]}
            options = {name: own if own in BUILT_IN else str(user_path(own).absolute()) for name, own in chosen.items()}
            env = EnvDescription(game=game, gym_id=gym_id, options=options)
        return cls(
            algorithm="gnn",
            trained_for=env,
            provenance=provenance,
            action_space=gym.spaces.Discrete(network.outputs),
            actions_used=np.arange(network.outputs),
            proposer=proposer,
            network=network,
        )

    @cached_property
    def observation_shape(self) -> tuple[int, ...]:
        if isinstance(self.proposer, DetectorProposer):
            return (*self.proposer.frame_size, 3)
        return (len(self.schema.feature_names),)

    @property
    def inputs(self) -> tuple[NamedInput, ...]:
        return pooled_inputs(self.schema)

    @property
    def measure(self) -> str:
        return "the network's outputs"

    @torch.no_grad()
    @torch_defaults()
    def score(self, inputs: np.ndarray) -> np.ndarray:
        if isinstance(self.proposer, DetectorProposer) and inputs.dtype != np.uint8:
            raise ValueError(f"This {self.game} student expects uint8 frames; got {inputs.dtype}")
        graphs = self.proposer(Observations(np.array(inputs)))
        return self.network(graphs.to(next(self.network.parameters()).device)).cpu().numpy()

    def predict(
        self, observation: np.ndarray, state: Any = None, episode_start: Any = None, deterministic: bool | None = None
    ) -> tuple[np.ndarray, Any]:
        if self.network.outputs == 1:
            return np.asarray(self.action_values(observation)[..., 0].round().astype(int)), state
        return super().predict(observation, state, episode_start, deterministic)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.game, _arrays(self.network))

    def _settings(self) -> dict[str, Any]:
        settings = {"network": asdict(self.network.settings), "look_size": self.network.appearance_size}
        if isinstance(own := self.proposer, DetectorProposer):
            settings |= {"detector": asdict(own.model.settings), "frame_size": own.frame_size}
            settings |= {"threshold": own.threshold, "max_overlap": own.max_overlap}
        else:
            settings["by_role"] = own.by_role
        return settings

    def _weights(self) -> dict[str, np.ndarray]:
        return _arrays(_modules(self.network, self.proposer))

    @classmethod
    @torch_defaults()
    def restore(cls, manifest: dict[str, Any], weights: dict[str, np.ndarray], device: str, **fields: Any) -> Self:
        with torch.random.fork_rng([]):
            settings, schema = GraphSettings(**manifest["network"]), fields["trained_for"].schema
            network = GraphNetwork(settings, *(check_int(n, manifest[n], 1, 2**14) for n in ("look_size", "actions")))
            proposer: DetectorProposer | SlotProposer
            if schema is not None:
                proposer = SlotProposer(schema, bool(manifest["by_role"]))
            else:
                height, width = (check_int("a frame side", side, 1, 512) for side in manifest["frame_size"])
                proposer = DetectorProposer(
                    Space(SpaceSettings(**manifest["detector"]), (height, width)),
                    (height, width),
                    settings.patch,
                    check_number("threshold", manifest["threshold"], 0.001, 0.999),
                    check_number("max_overlap", manifest["max_overlap"], 0, 1),
                )
        modules = _modules(network, proposer).eval()
        modules.load_state_dict({name: torch.from_numpy(own.copy()) for name, own in weights.items()})
        modules.to(device)
        return cls(proposer=proposer, network=network, **fields)


def _modules(network: GraphNetwork, proposer: DetectorProposer | SlotProposer) -> torch.nn.Module:
    detector = {"detector": proposer.model} if isinstance(proposer, DetectorProposer) else {}
    return torch.nn.ModuleDict({"student": network, **detector})


def _arrays(module: torch.nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy() for name, tensor in module.state_dict().items()}
