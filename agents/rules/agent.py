"""An agent that is a decision tree over named concepts."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from ocperception.agents.agent.agent import Agent
from ocperception.agents.features.names import NamedInput
from ocperception.agents.rules.text import rules_text
from ocperception.agents.rules.tree import Tree
from ocperception.agents.rules.vocabulary import Vocabulary
from ocperception.formats.files import write_atomically
from ocperception.formats.outputs import check_output
from ocperception.formats.paths import user_path

RULE_FILES = ("agent.json", "rules.txt")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RuleAgent(Agent):
    """An `Agent` that is a small decision tree, as `distill_agent` and `load_agent` return it."""

    algorithm: str = "rules"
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
        return rules_text(self.tree, self.inputs, actions, self.vocabulary, self.mirror)

    @property
    def measure(self) -> str:
        return "the teacher's mean advantages under this rule"

    @property
    def inputs(self) -> tuple[NamedInput, ...]:
        return tuple(self.vocabulary.inputs[column] for column in self._columns)

    @cached_property
    def _columns(self) -> np.ndarray:
        names = [own.name for own in self.vocabulary.inputs]
        return np.array([names.index(name) for name in self.concepts], int)

    def encode(self, batch: np.ndarray) -> np.ndarray:
        return self.vocabulary(batch)[:, self._columns]

    def score(self, inputs: np.ndarray) -> np.ndarray:
        return self.tree.values_of(inputs)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False, moves_to: Path | None = None) -> None:
        """See `Agent.save`. It adds `rules.txt`, for people."""
        check_output(Path(folder), RULE_FILES, overwrite)
        super().save(folder, overwrite=overwrite, moves_to=moves_to)
        write_atomically(user_path(folder) / "rules.txt", f"{self.rules}\n".encode())

    def _identity(self) -> Any:
        return *super()._identity()[:3], self.concepts, sorted(self.without)

    def _settings(self) -> dict[str, Any]:
        return {"concepts": self.concepts, "action_names": self.action_names, "by_role": self.vocabulary.by_role}

    def _weights(self) -> dict[str, np.ndarray]:
        return self.tree.arrays()

    @classmethod
    def restore(cls, manifest: dict[str, Any], weights: dict[str, np.ndarray], device: str, **fields: Any) -> Self:
        return cls(
            tree=Tree(**weights),
            concepts=tuple(manifest["concepts"]),
            vocabulary=Vocabulary(fields["trained_for"].schema, fields["without"], bool(manifest["by_role"])),
            action_names=tuple(manifest["action_names"]),
            **fields,
        )
