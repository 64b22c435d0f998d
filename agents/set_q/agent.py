"""The agent that `learn` and `agent train --algorithm set-q` make."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
import safetensors.numpy

from ocperception.agents.set_q.encoder import SetEncoder
from ocperception.agents.set_q.network import SetNetwork
from ocperception.agents.set_q.q_lambda import QLambda
from ocperception.agents.vector_agent import VectorAgent
from ocperception.core.schema import SlotSchema
from ocperception.formats.files import blame
from ocperception.formats.fingerprints import fingerprint
from ocperception.formats.store import read_weights, write_with_weights
from ocperception.formats.upgrades.bundle import schema_facts
from ocperception.perception.bundle.bundle import load_bundle
from ocperception.training.classes.player import PLAYER


@dataclass(frozen=True, eq=False, kw_only=True)
class SetQAgent(VectorAgent):
    """An `Agent` that is a Q-network over the set of objects. It runs on the CPU."""

    algorithm: ClassVar[str] = "set-q"
    has_action_values: ClassVar[bool] = True
    network: SetNetwork
    reader: SetEncoder
    action_names: tuple[str, ...]

    @classmethod
    def of(cls, learner: QLambda, game: str, frame_skip: int, provenance: dict[str, Any]) -> "SetQAgent":
        """The learner's averaged network."""
        actions = len(learner.action_names)
        return cls(
            game=game,
            schema=learner.reader.schema,
            frame_skip=frame_skip,
            provenance=provenance,
            action_space=gym.spaces.Discrete(actions),
            actions_used=np.arange(actions),
            network=learner.averaged,
            reader=learner.reader,
            action_names=learner.action_names,
        )

    def __repr__(self) -> str:
        return f"<{self.algorithm} agent for {self.game}, over {', '.join(self.schema.chosen_features)}>"

    @property
    def without(self) -> tuple[str, ...]:
        """The classes, slots and entries that it cannot see."""
        return self.reader.without

    @property
    def learned_its_objects(self) -> bool:
        """Whether it comes from `learn`, and so from the benchmark's protocol or an env of the user's."""
        return "settings" in self.provenance

    def action_values(self, vector: np.ndarray) -> np.ndarray:
        """The value of each action, for one vector or a row for each of a batch."""
        vectors = np.atleast_2d(self._checked(vector))
        values = self.network(self.reader.inputs(self.reader.summarize(vectors)))
        return values if np.ndim(vector) == 2 else values[0]

    def predict(
        self, observation: np.ndarray, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[np.ndarray, Any]:
        """As in SB3, for one observation or a batch. It is always greedy."""
        return np.asarray(self.action_values(observation).argmax(axis=-1)), state

    @property
    def fingerprint(self) -> str:
        """Equal for agents that play alike, wherever they lie and however they were made."""
        facts = schema_facts(self.schema), self.reader.relative, self.action_names
        return fingerprint((*facts, *sorted(self.without)), self.network.weights)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """See `Agent.save`."""
        own = {
            "algorithm": self.algorithm,
            "relative": self.reader.relative,
            "without": self.without,
            "action_names": self.action_names,
        }
        weights = safetensors.numpy.save(self.network.weights)
        write_with_weights(Path(folder), "agent", self._manifest() | own, weights, overwrite)

    @classmethod
    def load(cls, folder: Path, manifest: dict[str, Any]) -> "SetQAgent":
        """From a folder and the contents of its `agent.json`."""
        with blame(folder / "agent.json"):
            fields = cls._read_fields(manifest)
            made, beside = fields["provenance"], (folder / "bundle.json").exists()
            # The agent and its bundle may have been moved or copied together.
            if beside and made.get("bundle") and ("settings" in made or not Path(made["bundle"]).exists()):
                fields["provenance"] |= {"bundle": str(folder.resolve())}
                fields["schema"] = fields["schema"] if manifest.get("without") else _renamed(fields["schema"], folder)
            reader = SetEncoder(fields["schema"], bool(manifest["relative"]), manifest.get("without", ()))
            names = tuple(manifest["action_names"])
            network = SetNetwork(reader.input_sizes, names)
            network.take(safetensors.numpy.load(read_weights(folder, manifest)))
        return cls(network=network, reader=reader, action_names=names, **fields)


def _renamed(schema: SlotSchema, folder: Path) -> SlotSchema:
    """With the names that its classes have since got in the bundle. The player's name decides how all else is read."""
    spec = load_bundle(folder, device="cpu").spec
    names = [spec.renamed(name) for name in schema.class_names]
    same_player = [name == PLAYER for name in names] == [name == PLAYER for name in schema.class_names]
    if tuple(names) != spec.schema.class_names or not same_player:
        return schema
    classes = [replace(kind, name=name) for kind, name in zip(schema.classes, spec.schema.class_names, strict=True)]
    return schema.with_classes(classes)
