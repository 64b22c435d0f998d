"""FallingDigit as a task."""

from typing import Any

import gymnasium as gym

from ocperception.agents.refactor.settings import GraphSettings, PaperSizes, StudyRecipe, detector_settings
from ocperception.agents.refactor.tasks.base import STAND_IN_PICTURES
from ocperception.agents.refactor.tasks.game import GameTask


class FallingDigitTask(GameTask):
    """Trained on three targets, and tested on up to nine. It takes the arguments of `Task`."""

    varies = "targets"
    tests = (3, 5, 7, 9)
    picture_options = ("background", "digits")
    has_pixel_teacher = True
    differences = STAND_IN_PICTURES
    recipe = StudyRecipe(
        demonstrations=16_000,
        steps=4000,
        graph=GraphSettings(),
        detector=detector_settings(steps=600, anchors=((10, 12),), glimpse=12, sprites=True),
        episode_steps=16,
        baseline_loss="actions",
        cnn_width=16,
    )
    paper_sizes = PaperSizes(
        demonstrations=60_000,
        steps=200_000,
        graph=GraphSettings(head=True, patch=16, convolutions=(16, 32, 64, 128)),
        what_dim=50,
    )

    def make_env(self, test: Any = None) -> gym.Env:
        count = {} if test is None else {"targets": test}
        return gym.make("ocperception/FallingDigit-v0", disable_env_checker=True, **self.pictures, **count)
