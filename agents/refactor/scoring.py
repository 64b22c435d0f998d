"""The rows of a report: each player's scores on each test."""

from typing import Any

import numpy as np
import torch
from torch import nn

from ocperception.agents.refactor.observations import Actor, Observations
from ocperception.agents.refactor.proposals import count_matches
from ocperception.agents.refactor.tasks.base import Task
from ocperception.agents.refactor.trainer import VariantTrainer
from ocperception.agents.refactor.variants import FAULTS, NO_FAULTS, Variant
from ocperception.evaluation.rollout.episodes import Episode, summarize

Score = dict[str, Any]


class Scorer:
    """Plays a task's tests.

    Args:
        task: Gives the tests.
        trainer: Knows what each variant sees.
        episodes: Of each test.
    """

    def __init__(self, task: Task, trainer: VariantTrainer, episodes: int) -> None:
        self._task, self._trainer, self._episodes = task, trainer, episodes

    def scores(self, actor: Actor) -> list[Score]:
        """One a test."""
        return [self._score(actor, test) for test in self._task.tests]

    def training_score(self, actor: Actor) -> Score | None:
        """On the task's `training_test`, if it has one."""
        return self._score(actor, self._task.training_test) if self._task.training_test else None

    def scores_with_recall(self, variant: Variant, network: nn.Module) -> list[Score]:
        """One a test, with the recall and the precision of the proposals that a GNN played from."""
        return [self._score_with_recall(variant, network, test) for test in self._task.tests]

    def scores_with_faults(self, variant: Variant, network: nn.Module) -> dict[str, Score]:
        """On the hardest test: under the fault that the variant trained with, or if there was none, under each."""
        return {
            name: self._score(self._trainer.actor(variant, network, faults), self._task.tests[-1])
            for name, faults in FAULTS.items()
            if variant.faults in (NO_FAULTS, faults)
        }

    def _score(self, actor: Actor, test: Any) -> Score:
        summary = summarize([Episode(score, 0, False) for score in self._task.score(actor, test, self._episodes)])
        return {key: summary[key] for key in ("mean", "std", "ci95")}

    def _score_with_recall(self, variant: Variant, network: nn.Module, test: Any) -> Score:
        counts = []

        @torch.no_grad()
        def count_and_act(seen: Observations) -> np.ndarray:
            graphs = self._trainer.inputs(variant, seen, NO_FAULTS)
            counts.append(count_matches(graphs, seen))
            return network(graphs).numpy()

        score = self._score(count_and_act, test)
        matched, true, proposed = np.sum(counts, axis=0)
        return score | {"recall": matched / true, "precision": matched / max(proposed, 1)}
