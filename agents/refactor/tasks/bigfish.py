"""BigFish as a task."""

from typing import Any

import gymnasium as gym

from ocperception.agents.refactor.settings import GraphSettings, PaperSizes, StudyRecipe, detector_settings
from ocperception.agents.refactor.tasks.game import GameTask

_FIRST_UNSEEN_LEVEL = 200


class BigFishTask(GameTask):
    """Tested on unseen levels, on water and on unseen backgrounds. It takes the arguments of `Task`."""

    varies = "backgrounds"
    tests = ("water", "space")
    differences = ""
    recipe = StudyRecipe(
        demonstrations=40_000,
        steps=5000,
        graph=GraphSettings(patch=3, head=True, width=64),
        detector=detector_settings(steps=2500, anchors=((3, 2), (9, 6)), glimpse=8, sprites=False),
        epsilons=(0.5, 0.3, 0.3, 0.0),
        threshold=0.4,
        swap_backgrounds=0.7,
    )
    paper_sizes = PaperSizes(
        demonstrations=800_000,
        steps=1_150_000,
        graph=GraphSettings(head=True, patch=12, convolutions=(32, 64), encoding=512, width=512),
        batch=128,
        learning_rate=8e-4,
        drops=(560_000, 750_000),
        drop_factor=0.1,
        epsilons=(0.5,) * 5 + (0.3,) * 3 + (0.0,),
        detector_batch=32,
        presence_priors=(0.15, 0.05),
        annealing_start=10_000,
        scale_std=0.3,
    )

    def make_env(self, test: Any = None) -> gym.Env:
        return gym.make(
            "ocperception/BigFish-v0",
            disable_env_checker=True,
            first_level=0 if test is None else _FIRST_UNSEEN_LEVEL,
            unseen_backgrounds=test == "space",
        )
