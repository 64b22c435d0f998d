"""The rows of a report: each player's scores on each test."""

from typing import Any

import numpy as np
import torch
from torch import nn

from ocperception.agents.refactor.observations import Observations, Outputs
from ocperception.agents.refactor.proposals import count_matches
from ocperception.agents.refactor.tasks.base import Task
from ocperception.agents.refactor.trainer import VariantTrainer
from ocperception.agents.refactor.variants import FAULTS, NO_FAULTS, Variant
from ocperception.evaluation.rollout.episodes import estimate

Score = dict[str, Any]


class Scorer:
    """Plays `episodes` of each of a task's tests."""

    def __init__(self, task: Task, trainer: VariantTrainer, episodes: int) -> None:
        self._task, self._trainer, self._episodes = task, trainer, episodes
        self._tests = list(task.preset.tests.values())

    def scores(self, player: Outputs) -> list[Score]:
        """One a test."""
        return [self._score(player, test) for test in self._tests]

    def training_score(self, player: Outputs) -> Score | None:
        """On the training distribution, where no test is like it."""
        return self._score(player, {}) if self._task.shows_stills else None

    def scores_with_recall(self, variant: Variant, network: nn.Module) -> list[Score]:
        """One a test, with the recall and the precision of the proposals that a GNN played from."""
        return [self._score_with_recall(variant, network, test) for test in self._tests]

    def scores_with_faults(self, variant: Variant, network: nn.Module) -> dict[str, Score]:
        """On the hardest test: under the fault that the variant trained with, or if there was none, under each."""
        return {
            name: self._score(self._trainer.player(variant, network, faults), self._tests[-1])
            for name, faults in FAULTS.items()
            if variant.faults in (NO_FAULTS, faults)
        }

    def _score(self, player: Outputs, test: Any) -> Score:
        return estimate(np.array(self._task.score(player, test, self._episodes)))

    def _score_with_recall(self, variant: Variant, network: nn.Module, test: Any) -> Score:
        counts = []

        @torch.no_grad()
        def count_and_act(observations: Observations) -> np.ndarray:
            graphs = self._trainer.inputs(variant, observations, NO_FAULTS)
            counts.append(count_matches(graphs, observations))
            return network(graphs).numpy()

        score = self._score(count_and_act, test)
        matched, true, proposed = np.sum(counts, axis=0)
        return score | {"recall": matched / true, "precision": matched / max(proposed, 1)}
