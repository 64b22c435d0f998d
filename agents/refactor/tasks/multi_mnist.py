"""Multi-MNIST as a task."""

from dataclasses import replace
from typing import Any

import numpy as np

from ocperception.agents.refactor.observations import Actor, Demonstrations, Observations
from ocperception.agents.refactor.settings import GraphSettings, PaperSizes, StudyRecipe, detector_settings
from ocperception.agents.refactor.tasks.base import STAND_IN_PICTURES, Task
from ocperception.agents.tasks.multi_mnist import multi_mnist
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED


class MultiMNISTTask(Task):
    """A picture scores 100 if its sum is told within 0.5. It takes the arguments of `Task`."""

    varies = "digits"
    tests = (3, 4)
    training_test = "as trained"
    measure = "percent right"
    picture_options = ("background", "digits")
    has_actions = False
    shows_stills = True
    differences = STAND_IN_PICTURES
    detector_help = "The detector's targets are what its background autoencoder fails to reconstruct."
    first_recipe = StudyRecipe(
        demonstrations=20_000,
        steps=8000,
        graph=GraphSettings(
            layer="point-conv",
            edges="none",
            pooling="sum",
            patch=12,
            convolutions=(16, 32),
            warp=0.05,
            encoding=64,
            width=64,
        ),
        detector=detector_settings(steps=1500, anchors=((10, 14),), glimpse=12, sprites=False),
        data_parameters=True,
        threshold=0.3,
        augmentation=1,
        episodes=2000,
    )
    recipe = replace(
        first_recipe,
        demonstrations=60_000,
        steps=14_000,
        baseline_steps=28_000,
        batch=32,
        graph=replace(first_recipe.graph, patch=16, convolutions=(16, 32, 64), warp=0.08),
        threshold=0.1,
        max_overlap=0.4,
        augmentation=0,
        cnn_width=48,
        fine_baselines=True,
    )
    paper_sizes = PaperSizes(
        demonstrations=60_000,
        steps=500_000,
        graph=GraphSettings(
            layer="point-conv",
            edges="none",
            pooling="sum",
            head=True,
            patch=16,
            convolutions=(32, 64, 128, 256),
            encoding=256,
            width=512,
        ),
        detector_batch=64,
        presence_priors=(0.1, 0.01),
        temperatures=(2.0, 0.1),
        annealing_start=10_000,
        what_dim=50,
    )

    def demonstrate(self, recipe: StudyRecipe, seed: int) -> Demonstrations:
        pictures = multi_mnist(recipe.demonstrations, seed=seed, **self.pictures)
        return Demonstrations(Observations(pictures.frames, pictures.boxes), pictures.sums[:, None].astype(np.float32))

    def score(self, actor: Actor, test: Any, episodes: int) -> list[float]:
        unlike_training: dict[str, Any] = {} if test == self.training_test else {"counts": [test], "split": "test"}
        pictures = multi_mnist(episodes, seed=HELD_OUT_SEED, **unlike_training, **self.pictures)
        answers = actor(Observations(pictures.frames, pictures.boxes))[:, 0]
        return (100.0 * (np.abs(answers - pictures.sums) < 0.5)).tolist()
