"""What a study needs from a task."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ocperception.agents.refactor.backgrounds import BackgroundSwap
from ocperception.agents.refactor.observations import Actor, Demonstrations, Observations
from ocperception.agents.refactor.proposals import DetectorProposer, SlotProposer, learn_proposer
from ocperception.agents.refactor.settings import PaperSizes, StudyRecipe
from ocperception.agents.tasks.pictures import MAX_PICTURES
from ocperception.formats.fingerprints import Fingerprinted, file_fingerprint, visible_files
from ocperception.formats.paths import user_path
from ocperception.runs.run_folder import RunFolder

STAND_IN_PICTURES = (
    "By default, digits are scikit-learn's and photos are a few of scikit-image's, not MNIST and CIFAR-10."
)


class Task(ABC):
    """Gives demonstrations, the objects in them, and tests. Unless a subclass differs, it shows frames, in which a
    detector learns to find the objects.

    Args:
        name: As `task_name` gives it.
        teacher: The user's choice, as `refactor` takes it, or None for the task's own.
        pictures: The user's `background` and `digits`, where given.
        bundle: The user's choice, or None.

    Raises:
        ValueError: The user chose something that the task does not have.
    """

    recipe: ClassVar[StudyRecipe]
    """Its default settings."""
    first_recipe: ClassVar[StudyRecipe | None] = None
    """The first release's, if they differ. An unfinished run may have them."""
    for_clutter: ClassVar[Mapping[str, Any]] = {}
    """Changes to its recipe for a detector without motion, which also proposes details of the background."""
    paper_sizes: ClassVar[PaperSizes | None] = None
    varies: ClassVar[str]
    """What changes from test to test."""
    tests: ClassVar[tuple[Any, ...]]
    """From the one that is like training to the hardest."""
    training_test: ClassVar[str | None] = None
    """A further test on the training distribution, where none of `tests` is on it."""
    measure: ClassVar[str] = "return"
    """What a score is."""
    differences: ClassVar[str]
    """From the paper's set-up, in sentences for the report."""
    detector_help: ClassVar[str] = "Unlike the paper's, the detector also learns from motion."
    """For the report, unless the detector learns from reconstruction alone."""
    picture_options: ClassVar[tuple[str, ...]] = ()
    """Which of `background` and `digits` it takes."""
    has_actions: ClassVar[bool] = True
    """Without them, there is neither a teacher nor reinforcement learning."""
    has_pixel_teacher: ClassVar[bool] = False
    """Whether DQN can learn it from its frames, with `pixel_teacher`'s network."""
    takes_bundle: ClassVar[bool] = False
    """If it does, the bundle gives the objects, and there are no proposals to drop or add."""
    shows_stills: ClassVar[bool] = False
    """Whether its frames are unrelated pictures, without motion to learn from."""

    def __init__(self, name: str, *, teacher: Any, pictures: Mapping[str, Any], bundle: str | None) -> None:
        if bundle is not None and not self.takes_bundle:
            raise ValueError(f"bundle applies to Atari games only, not to {name}. Leave it out.")
        if teacher is not None and not self.has_actions:
            raise ValueError(f"{name}'s answers need no teacher. Leave it out.")
        if surplus := set(pictures) - set(self.picture_options):
            raise ValueError(f"{name} has no {' or '.join(sorted(surplus))} to choose. Leave it out.")
        self.name, self.pictures, self.bundle = name, pictures, bundle
        self.teacher_input = Fingerprinted("script", "script")

    @abstractmethod
    def demonstrate(self, recipe: StudyRecipe, seed: int) -> Demonstrations:
        """As many as the recipe asks for, from seeds that no test uses."""

    @abstractmethod
    def score(self, actor: Actor, test: Any, episodes: int) -> list[float]:
        """The score of each episode of one of `tests`, on held-out seeds."""

    def reference_actors(self, outputs: int) -> dict[str, Actor]:
        """The players that the report shows above the trained ones, by title."""
        return {}

    def stored_inputs(self) -> dict[str, Fingerprinted]:
        """All that a resumed run must find unchanged."""
        pictures = {option: pictures_input(self.pictures.get(option)) for option in ("background", "digits")}
        return {"teacher": self.teacher_input, **pictures}

    def make_proposer(
        self, seen: Observations, recipe: StudyRecipe, run: RunFolder, threads: int, progress: bool
    ) -> DetectorProposer | SlotProposer:
        """What turns this task's observations into graphs."""
        return learn_proposer(self.name, seen.arrays, self.shows_stills, recipe, run, threads, progress)

    def augment(self, seen: Observations, recipe: StudyRecipe, seed: int) -> None:
        """Change the demonstrations in place, once the proposer has learned from them."""
        if recipe.swap_backgrounds:
            swap = BackgroundSwap(seen.arrays.shape[1], recipe.swap_backgrounds)
            swap.in_frames(seen.arrays, np.random.default_rng(seed))


def pictures_input(choice: str | None) -> Fingerprinted:
    """A choice of backgrounds or digits, with the fingerprint of its files."""
    if choice is None or choice in ("black", "photo") or not (folder := user_path(choice)).is_dir():
        return Fingerprinted(choice, choice)
    return Fingerprinted(choice, file_fingerprint(*visible_files(folder)[:MAX_PICTURES]))
