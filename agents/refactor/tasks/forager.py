"""Forager as a task."""

from types import MappingProxyType
from typing import Any

import gymnasium as gym

from ocperception.agents.refactor.settings import GraphSettings, PaperSizes, StudyRecipe, detector_settings
from ocperception.agents.refactor.tasks.game import GameTask


class ForagerTask(GameTask):
    """Trained on two dots, and tested on up to ten. It takes the arguments of `Task`."""

    varies = "dots"
    tests = (2, 3, 5, 10)
    picture_options = ("background",)
    has_pixel_teacher = True
    differences = "The game has the rules of the paper's dot-collecting task, with other art and photos."
    recipe = StudyRecipe(
        demonstrations=20_000,
        steps=3000,
        graph=GraphSettings(patch=3),
        detector=detector_settings(steps=800, anchors=((3, 3),), glimpse=6, sprites=True),
        episode_steps=30,
    )
    for_clutter = MappingProxyType(
        {"loss": "actions", "threshold": 0.5, "batch": 32, "augmentation": 0, "graph": GraphSettings(patch=4)}
    )
    paper_sizes = PaperSizes(
        demonstrations=60_000, steps=500_000, graph=GraphSettings(layer="point-conv", convolutions=(32, 64, 128))
    )

    def make_env(self, test: Any = None) -> gym.Env:
        count = {} if test is None else {"dots": test}
        return gym.make("ocperception/Forager-v0", disable_env_checker=True, **self.pictures, **count)
