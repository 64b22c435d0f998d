"""What a study needs from a task."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ocperception.agents.refactor.backgrounds import BackgroundSwap
from ocperception.agents.refactor.observations import Demonstrations, Observations, Outputs
from ocperception.agents.refactor.presets import preset_of
from ocperception.agents.refactor.proposals import DetectorProposer, SlotProposer, learn_proposer
from ocperception.agents.refactor.settings import StudyRecipe
from ocperception.agents.tasks.pictures import BUILT_IN, MAX_PICTURES
from ocperception.formats.fingerprints import Fingerprinted, file_fingerprint, visible_files
from ocperception.formats.paths import user_path
from ocperception.runs.run_folder import RunFolder


class Task(ABC):
    """Gives demonstrations, the objects in them, and scores. Unless a subclass differs, a detector finds the objects.

    `pictures` has the user's `background` and `digits`, where given.
    """

    shows_stills: ClassVar[bool] = False
    """Whether its frames are unrelated pictures. No test is then like training, so that is scored apart."""

    def __init__(self, name: str, pictures: Mapping[str, Any]) -> None:
        self.name, self.pictures, self.preset = name, pictures, preset_of(name)
        self.teacher_input = Fingerprinted("script", "script")

    @abstractmethod
    def demonstrate(self, recipe: StudyRecipe, seed: int) -> Demonstrations:
        """As many as the recipe asks for, from seeds that no test uses."""

    @abstractmethod
    def score(self, player: Outputs, test: Mapping[str, Any], episodes: int) -> list[float]:
        """The score of each episode of one of the preset's tests, on held-out seeds."""

    def reference_players(self, outputs: int) -> dict[str, Outputs]:
        """The players that the report shows above the trained ones, by title."""
        return {}

    def stored_inputs(self) -> dict[str, Fingerprinted]:
        """All that a resumed run must find unchanged."""
        pictures = {option: pictures_input(self.pictures.get(option)) for option in ("background", "digits")}
        return {"teacher": self.teacher_input, **pictures}

    def make_proposer(
        self, observations: Observations, recipe: StudyRecipe, run: RunFolder, threads: int, progress: bool
    ) -> DetectorProposer | SlotProposer:
        """What turns this task's observations into graphs."""
        return learn_proposer(self.name, observations.arrays, self.shows_stills, recipe, run, threads, progress)

    def augment(self, observations: Observations, recipe: StudyRecipe, seed: int) -> None:
        """Change the demonstrations in place, once the proposer has learned from them."""
        if recipe.swap_backgrounds:
            swap = BackgroundSwap(observations.arrays.shape[1], recipe.swap_backgrounds)
            swap.in_frames(observations.arrays, np.random.default_rng(seed))


def pictures_input(choice: str | None) -> Fingerprinted:
    """A choice of backgrounds or digits, with the fingerprint of its files."""
    if choice is None or choice in BUILT_IN or not (folder := user_path(choice)).is_dir():
        return Fingerprinted(choice, choice)
    return Fingerprinted(choice, file_fingerprint(*visible_files(folder)[:MAX_PICTURES]))
