"""The states met so far with the teacher's action values, and the rules that fit them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.env import EnvDescription
from ocperception.agents.agent.mirror import mirror_shows
from ocperception.agents.rules.agent import RuleAgent
from ocperception.agents.rules.fitting import fit_tree
from ocperception.agents.rules.tree import LEAF
from ocperception.agents.rules.vocabulary import Vocabulary
from ocperception.core.checks import MAX_SEED

_MOST_STATES = 100_000
"""A random share of more is kept, which bounds memory and the time of a fit."""


class Dataset:
    """Collects what a teacher would do. `rng` thins out the states, and breaks ties."""

    def __init__(
        self,
        teacher: Agent,
        vocabulary: Vocabulary,
        env: EnvDescription,
        action_names: Sequence[str],
        rng: np.random.Generator,
    ) -> None:
        self._teacher, self._vocabulary, self._rng = teacher, vocabulary, rng
        self._mirror = None if mirror_shows(teacher.schema, vocabulary.without) else teacher.mirror
        self._used = teacher.actions_used
        self._fields: dict[str, Any] = {
            "trained_for": env,
            "without": vocabulary.without,
            "evaluation_epsilon": teacher.evaluation_epsilon,
            "provenance": {},
            "action_space": gym.spaces.Discrete(len(action_names)),
            "action_names": tuple(action_names),
        }
        self._concepts = np.empty((0, len(vocabulary.inputs)), np.float32)
        self._values = np.empty((0, len(self._used)))

    def add(self, vectors: np.ndarray) -> None:
        vectors = vectors[self._rng.permutation(len(vectors))[: _MOST_STATES // 2]]
        if self._mirror is not None:
            vectors, _ = self._mirror.fold(vectors, self._teacher.schema)
        values = self._teacher.action_values(vectors)[:, self._used]
        kept = self._rng.permutation(len(self._values))[: _MOST_STATES - len(vectors)]
        self._concepts = np.vstack([self._concepts[kept], self._vocabulary(vectors)])
        self._values = np.vstack([self._values[kept], values])

    def fit(self, leaves: int) -> RuleAgent:
        tree = fit_tree(self._concepts, self._values, leaves, int(self._rng.integers(MAX_SEED)))
        tested = np.unique(tree.column[tree.column != LEAF])
        return RuleAgent(
            tree=replace(tree, column=np.where(tree.column == LEAF, LEAF, np.searchsorted(tested, tree.column))),
            concepts=tuple(self._vocabulary.inputs[column].name for column in tested),
            vocabulary=self._vocabulary,
            actions_used=self._used,
            mirror=self._mirror,
            **self._fields,
        )
