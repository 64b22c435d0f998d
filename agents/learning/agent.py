"""The agent that `learn` makes."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy

from ocperception.agents.learning.network import SetNetwork
from ocperception.agents.learning.scenes import SceneReader
from ocperception.agents.vector_agent import VectorAgent
from ocperception.core.files import blame
from ocperception.core.fingerprints import fingerprint
from ocperception.core.store import read_weights, write_with_weights


@dataclass(frozen=True, eq=False, kw_only=True)
class LearnedAgent(VectorAgent):
    """An `Agent` that is a Q-network over the set of objects. It runs on the CPU."""

    algorithm: ClassVar[str] = "set-q"
    has_action_values: ClassVar[bool] = True
    without: ClassVar[tuple[str, ...]] = ()
    network: SetNetwork
    relative: bool
    action_names: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<{self.algorithm} agent for {self.game}, over {', '.join(self.schema.chosen_features)}>"

    @cached_property
    def _reader(self) -> SceneReader:
        return SceneReader(self.schema, self.relative)

    def action_values(self, vector: np.ndarray) -> np.ndarray:
        """The value of each action, for one vector or a row for each of a batch."""
        vectors = np.atleast_2d(self._checked(vector))
        values = self.network(self._reader.inputs(self._reader.summarize(vectors)))
        return values if np.ndim(vector) == 2 else values[0]

    def predict(
        self, observation: np.ndarray, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[np.ndarray, Any]:
        """As in SB3, for one observation or a batch. It is always greedy."""
        return np.asarray(self.action_values(observation).argmax(axis=-1)), state

    @property
    def fingerprint(self) -> str:
        """Equal for agents that play alike, wherever they lie and however they were made."""
        return fingerprint((self.schema.to_dict(), self.relative, self.action_names), self.network.weights)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """See `Agent.save`."""
        own = {"algorithm": self.algorithm, "relative": self.relative, "action_names": self.action_names}
        weights = safetensors.numpy.save(self.network.weights)
        write_with_weights(Path(folder), "agent", self._manifest() | own, weights, overwrite)

    @classmethod
    def load(cls, folder: Path, manifest: dict[str, Any]) -> "LearnedAgent":
        """From a folder and the contents of its `agent.json`."""
        with blame(folder / "agent.json"):
            fields = cls._read_fields(manifest)
            relative, names = bool(manifest["relative"]), tuple(manifest["action_names"])
            network = SetNetwork(SceneReader(fields["schema"], relative).input_sizes, names)
            network.take(safetensors.numpy.load(read_weights(folder, manifest)))
        if (folder / "bundle.json").exists():  # The two may have been moved.
            fields["provenance"] |= {"bundle": str(folder.resolve())}
        return cls(network=network, relative=relative, action_names=names, **fields)
