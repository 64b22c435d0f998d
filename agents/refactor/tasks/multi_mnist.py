"""Multi-MNIST as a task."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ocperception.agents.refactor.observations import Demonstrations, Observations, Outputs
from ocperception.agents.refactor.settings import StudyRecipe
from ocperception.agents.refactor.tasks.base import Task
from ocperception.agents.tasks.multi_mnist import multi_mnist
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED


class MultiMNISTTask(Task):
    """A picture scores 100 if its sum is told within 0.5."""

    shows_stills = True

    def demonstrate(self, recipe: StudyRecipe, seed: int) -> Demonstrations:
        pictures = multi_mnist(recipe.demonstrations, seed=seed, **self.pictures)
        return Demonstrations(Observations(pictures.frames, pictures.boxes), pictures.sums[:, None].astype(np.float32))

    def score(self, player: Outputs, test: Mapping[str, Any], episodes: int) -> list[float]:
        pictures = multi_mnist(episodes, seed=HELD_OUT_SEED, **test, **self.pictures)
        answers = player(Observations(pictures.frames, pictures.boxes))[:, 0]
        return (100.0 * (np.abs(answers - pictures.sums) < 0.5)).tolist()
