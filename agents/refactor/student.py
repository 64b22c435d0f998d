"""A trained GNN with what makes its graphs, and the folder that stores them."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import safetensors.torch
import torch

from ocperception.agents.agent.agent import FORMAT_VERSION, env_attribute
from ocperception.agents.refactor.gnn import GraphNetwork
from ocperception.agents.refactor.observations import Observations
from ocperception.agents.refactor.proposals import DetectorProposer, SlotProposer
from ocperception.agents.refactor.settings import GraphSettings
from ocperception.agents.sb3.networks import weight_arrays
from ocperception.core.architecture import SpaceSettings
from ocperception.core.checks import check_int, check_number
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.schema import SlotSchema
from ocperception.core.torch_state import torch_defaults
from ocperception.formats.files import FormatError, blame
from ocperception.formats.fingerprints import fingerprint
from ocperception.formats.store import read_weights, write_with_weights
from ocperception.models.space.model import Space


@dataclass(frozen=True, eq=False)
class Student:
    """An `Agent` that is a GNN. It acts on a task's frames, or on an Atari game's object vectors.

    Args:
        game: The task or the ALE game.
        proposer: Turns its observations into graphs.
        network: The trained GNN.
        provenance: How it was trained.
    """

    game: str
    proposer: DetectorProposer | SlotProposer
    network: GraphNetwork
    provenance: dict[str, Any]
    frame_skip = DEFAULT_FRAME_SKIP

    @property
    def schema(self) -> SlotSchema:
        """Only an Atari game's student has one."""
        return self.proposer.schema  # type: ignore[union-attr]

    @property
    def observation_shape(self) -> tuple[int, ...]:
        return (
            (*self.proposer.frame_size, 3)
            if isinstance(self.proposer, DetectorProposer)
            else (len(self.schema.feature_names),)
        )

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.game, weight_arrays(self.network))

    @torch.no_grad()
    @torch_defaults()
    def predict(
        self, observation: np.ndarray, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[np.ndarray, Any]:
        """As in SB3, for one observation or a batch; always greedy. For Multi-MNIST, it gives the sum."""
        observation, shape = np.array(observation), self.observation_shape
        sees_pixels = isinstance(self.proposer, DetectorProposer)
        if shape not in (observation.shape, observation.shape[1:]) or (sees_pixels and observation.dtype != np.uint8):
            raise ValueError(
                f"This {self.game} student expects {'uint8 frames' if sees_pixels else 'vectors'} of shape {shape}, "
                f"or a batch of them; got {observation.dtype} of shape {observation.shape}"
            )
        graphs = self.proposer(Observations(observation.reshape(-1, *shape)))
        outputs = self.network(graphs.to(next(self.network.parameters()).device)).cpu().numpy()
        answers = outputs[:, 0].round().astype(int) if outputs.shape[1] == 1 else outputs.argmax(axis=1)
        return answers.reshape(observation.shape[: -len(shape)]), state

    def check_env(self, env: Any) -> None:
        """Refuse an env with other observations or actions."""
        space, actions = (getattr(env, f"single_{n}", getattr(env, n)) for n in ("observation_space", "action_space"))
        if space.shape != self.observation_shape or actions != gym.spaces.Discrete(self.network.outputs):
            raise ValueError(
                f"This {self.game} student takes observations of shape {self.observation_shape} and has "
                f"{self.network.outputs} actions, but the env has {space.shape} and {actions}."
            )
        if isinstance(self.proposer, SlotProposer) and (
            differences := self.schema.differences(env_attribute(env, "schema"), slot_order=False)
        ):
            raise ValueError(f"This {self.game} student does not fit the env. {'; '.join(differences)}.")

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """See `Agent.save`."""
        modules: dict[str, torch.nn.Module] = {"student": self.network}
        manifest = {
            "format_version": FORMAT_VERSION,
            "game": self.game,
            "algorithm": "gnn",
            "network": asdict(self.network.settings),
            "look_size": self.network.appearance_size,
            "outputs": self.network.outputs,
            "provenance": self.provenance,
        }
        if isinstance(self.proposer, DetectorProposer):
            modules["detector"] = self.proposer.model
            manifest |= {"detector": asdict(self.proposer.model.settings), "frame_size": self.proposer.frame_size}
            manifest |= {"threshold": self.proposer.threshold, "max_overlap": self.proposer.max_overlap}
        else:
            manifest["schema"] = self.schema.to_dict()
        tensors = {name: own.cpu().contiguous() for name, own in torch.nn.ModuleDict(modules).state_dict().items()}
        write_with_weights(Path(folder), "agent", manifest, safetensors.torch.save(tensors), overwrite)

    @classmethod
    @torch_defaults()
    def load(cls, folder: Path, manifest: dict[str, Any], device: str = "cpu") -> "Student":
        """From a folder and the contents of its `agent.json`."""
        path = folder / "agent.json"
        with blame(path), torch.random.fork_rng([]):
            settings = GraphSettings(**manifest["network"])
            network = GraphNetwork(settings, *(check_int(n, manifest[n], 1, 2**14) for n in ("look_size", "outputs")))
            modules = torch.nn.ModuleDict({"student": network})
            proposer: DetectorProposer | SlotProposer
            if "schema" in manifest:
                proposer = SlotProposer(SlotSchema.from_dict(manifest["schema"]))
            else:
                height, width = (check_int("a frame side", side, 1, 512) for side in manifest["frame_size"])
                modules["detector"] = model = Space(SpaceSettings(**manifest["detector"]), (height, width))
                proposer = DetectorProposer(
                    model,
                    (height, width),
                    settings.patch,
                    check_number("threshold", manifest["threshold"], 0.001, 0.999),
                    check_number("max_overlap", manifest.get("max_overlap", 1.0), 0, 1),
                )
            try:
                modules.eval().load_state_dict(safetensors.torch.load(read_weights(folder, manifest)))
            except (RuntimeError, safetensors.SafetensorError) as error:
                raise FormatError(f"{path} does not describe the weights beside it: {error}") from error
            modules.to(device)
            return cls(manifest["game"], proposer, network, manifest["provenance"])
