"""An agent that is a decision tree over named concepts."""

import os
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy

from ocperception.agents.features.names import NamedInput, name_list
from ocperception.agents.rules.text import rules_text
from ocperception.agents.rules.tree import Tree
from ocperception.agents.rules.vocabulary import Vocabulary
from ocperception.agents.vector_agent import VectorAgent
from ocperception.formats.files import blame, write_atomically
from ocperception.formats.fingerprints import fingerprint
from ocperception.formats.outputs import check_output
from ocperception.formats.paths import user_path
from ocperception.formats.store import read_weights, write_with_weights
from ocperception.formats.upgrades.bundle import schema_facts

RULE_FILES = ("agent.json", "rules.txt")


@dataclass(frozen=True, eq=False, kw_only=True)
class RuleAgent(VectorAgent):
    """An `Agent` that is a small decision tree, as `distill_agent` and `load_agent` return it."""

    algorithm: ClassVar[str] = "rules"
    tree: Tree
    concepts: tuple[str, ...]
    """What the tree's columns are called. A later release may know more concepts, or order them otherwise."""
    vocabulary: Vocabulary
    action_names: tuple[str, ...]

    def __post_init__(self) -> None:
        if unknown := set(self.concepts) - {own.name for own in self.vocabulary.inputs}:
            raise ValueError(f"unknown concepts {sorted(unknown)}")
        if len(self.action_names) != self.action_space.n:
            raise ValueError(f"{len(self.action_names)} names for {self.action_space.n} actions")
        self.tree.check(len(self.concepts), len(self.actions_used))

    def __repr__(self) -> str:
        return f"<{self.leaves} rules for {self.game}>"

    def __str__(self) -> str:
        return self.rules

    @property
    def leaves(self) -> int:
        """The number of the tree's leaves, each of which is one rule."""
        return self.tree.leaves

    @property
    def rules(self) -> str:
        """The tree as nested `if`s, after the meaning of each concept in it. Printing the agent shows them too."""
        actions = [self.action_names[action] for action in self.actions_used]
        return rules_text(self.tree, self.inputs, actions, self.schema, self.mirror)

    @property
    def without(self) -> tuple[str, ...]:
        return self.vocabulary.without

    @property
    def inputs(self) -> tuple[NamedInput, ...]:
        return tuple(self.vocabulary.inputs[column] for column in self._columns)

    @cached_property
    def _columns(self) -> np.ndarray:
        names = [own.name for own in self.vocabulary.inputs]
        return np.array([names.index(name) for name in self.concepts], int)

    def read(self, vectors: np.ndarray) -> np.ndarray:
        """The values of `inputs`, for a batch that the mirror has folded."""
        return self.vocabulary(vectors)[:, self._columns]

    def predict(
        self, observation: np.ndarray, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[np.ndarray, Any]:
        """As in SB3, for one observation or a batch. Rules are always deterministic."""
        observation = self._checked(observation)
        vectors = np.atleast_2d(observation)
        if self.mirror is not None:
            vectors, turned = self.mirror.fold(vectors, self.schema)
        actions = self.actions_used[self.tree.values_of(self.read(vectors)).argmax(axis=1)]
        if self.mirror is not None:
            actions = self.mirror.unfold(actions, turned)
        return actions.reshape(observation.shape[:-1]), state

    @property
    def fingerprint(self) -> str:
        """Equal for agents that play alike, wherever they lie and however they were made."""
        facts = schema_facts(self.schema), self.actions_used.tolist(), self.mirror and asdict(self.mirror)
        return fingerprint((*facts, self.concepts, sorted(self.without)), self.tree.arrays())

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """See `Agent.save`. It adds `rules.txt`, for people."""
        manifest = self._manifest() | {
            "algorithm": self.algorithm,
            "concepts": self.concepts,
            "without": self.without,
            "action_names": self.action_names,
        }
        check_output(Path(folder), RULE_FILES, overwrite)
        write_with_weights(Path(folder), "agent", manifest, safetensors.numpy.save(self.tree.arrays()), overwrite)
        write_atomically(user_path(folder) / "rules.txt", f"{self.rules}\n".encode())

    @classmethod
    def load(cls, folder: Path, manifest: dict[str, Any]) -> "RuleAgent":
        """From a folder and the contents of its `agent.json`."""
        with blame(folder / "agent.json"):
            fields = cls._read_fields(manifest)
            return cls(
                tree=Tree(**safetensors.numpy.load(read_weights(folder, manifest))),
                concepts=tuple(manifest["concepts"]),
                vocabulary=Vocabulary(fields["schema"], name_list(manifest["without"])),
                action_names=tuple(manifest["action_names"]),
                **fields,
            )
