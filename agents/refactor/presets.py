"""What sets each task apart, as data. To add a game, register its env and add an entry to `PRESETS`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ocperception.agents.refactor.settings import GraphSettings, RateDrops, StudyRecipe
from ocperception.core.architecture import SpaceSettings
from ocperception.core.games import name_key
from ocperception.envs.atari.inspection import is_ale_game, resolve_game
from ocperception.models.space.elbo import ElboSettings
from ocperception.motion.settings import TeacherSettings
from ocperception.training.moc.objective import MOCSettings
from ocperception.training.settings import TrainSettings


@dataclass(frozen=True, kw_only=True)
class PaperDetector:
    """The published detector's settings for one task. The defaults are those of the two grid games."""

    batch: int = 8
    presence_priors: tuple[float, float] = (0.1, 0.005)
    temperatures: tuple[float, float] = (2.5, 0.5)
    annealing_start: int = 0
    """The step from which those two fall from their first value to their last."""
    scale_std: float = 0.2
    """Of the prior on a box's log size, and on its place in anchors."""
    what_dim: int = 32


@dataclass(frozen=True, kw_only=True)
class Preset:
    """One task's tests and default settings."""

    varies: str
    """What changes from test to test."""
    tests: Mapping[Any, Mapping[str, Any]]
    """The keywords of each test's env or pictures, from the test that is like training to the hardest."""
    recipe: StudyRecipe
    without_motion: Mapping[str, Any] = field(default_factory=dict)
    """Changes to the recipe for a detector without motion, which also proposes details of the background."""
    paper: Mapping[str, Any] | None = None
    """Changes to the recipe that give the sizes of Mu et al."""
    paper_detector: PaperDetector = field(default_factory=PaperDetector)
    options: tuple[str, ...] = ()
    """The arguments of `refactor` that it takes, of those that not every task does."""
    measure: str = "return"
    differences: str = ""
    """From the paper's set-up, in sentences for the report."""
    detector_note: str = "Unlike the paper's, the detector also learns from motion."
    """For the report, unless the detector learns from reconstruction alone."""


def _detector(steps: int, anchors: tuple[tuple[float, float], ...], glimpse: int, sprites: bool) -> TrainSettings:
    """The improved SPACE: anchors of the objects' size, a plain autoencoder behind them, and one learning rate."""
    space = SpaceSettings(
        pixel_channels=0 if sprites else 8,  # Objects that are no fixed sprites are told from clutter by colour.
        anchors=anchors,
        glimpse=glimpse,
        background="autoencoder",
        max_proposals=256,
    )
    elbo = ElboSettings(foreground_std=0.15, background_std=0.15)
    return TrainSettings(
        steps=steps,
        pairs=4,
        learning_rate=5e-3,
        matrix_rate=0,
        motion="backdrops",
        sprites=sprites,
        pasted=12,
        repainted=0,
        space=space,
        elbo=elbo,
        moc=MOCSettings(presence_weight=100.0),
        teacher=TeacherSettings(max_sprite_side=96),
    )


def _halvings(steps: int) -> RateDrops:
    return tuple((step / steps, 0.5) for step in range(100_000, steps, 100_000))


_PAPER = {
    "demonstrations": 60_000,
    "steps": 500_000,
    "baseline_steps": None,
    "batch": 64,
    "learning_rate": 1e-3,
    "rate_drops": _halvings(500_000),
    "epsilons": (0.0,),
    "loss": "squares",
    "baseline_loss": "squares",
    "threshold": 0.1,
    "swap_backgrounds": 0,
    "cnn_width": 128,
}
_GAME_OPTIONS = ("teacher", "rl", "robustness")
_STAND_INS = "By default, digits are scikit-learn's and photos are a few of scikit-image's, not MNIST and CIFAR-10."
_SUMMING: dict[str, Any] = {"layer": "point-conv", "edges": "none", "pooling": "sum", "patch": 16}

PRESETS = {
    "FallingDigit": Preset(
        varies="targets",
        tests={count: {"targets": count} for count in (3, 5, 7, 9)},
        options=(*_GAME_OPTIONS, "teacher_steps", "background", "digits"),
        differences=_STAND_INS,
        recipe=StudyRecipe(
            demonstrations=16_000,
            steps=4000,
            graph=GraphSettings(),
            detector=_detector(steps=600, anchors=((10, 12),), glimpse=12, sprites=True),
            episode_steps=16,
            baseline_loss="actions",
            cnn_width=16,
        ),
        paper={
            **_PAPER,
            "steps": 200_000,
            "rate_drops": _halvings(200_000),
            "graph": GraphSettings(head=True, patch=16, convolutions=(16, 32, 64, 128), encoding=128, width=128),
        },
        paper_detector=PaperDetector(what_dim=50),
    ),
    "Forager": Preset(
        varies="dots",
        tests={count: {"dots": count} for count in (2, 3, 5, 10)},
        options=(*_GAME_OPTIONS, "teacher_steps", "background"),
        differences="The game has the rules of the paper's dot-collecting task, with other art and photos.",
        recipe=StudyRecipe(
            demonstrations=20_000,
            steps=3000,
            graph=GraphSettings(patch=3),
            detector=_detector(steps=800, anchors=((3, 3),), glimpse=6, sprites=True),
            episode_steps=30,
        ),
        without_motion={
            "loss": "actions",
            "threshold": 0.5,
            "batch": 32,
            "augmentation": 0,
            "graph": GraphSettings(patch=4),
        },
        paper={
            **_PAPER,
            "graph": GraphSettings(layer="point-conv", convolutions=(32, 64, 128), encoding=128, width=128),
        },
    ),
    "MultiMNIST": Preset(
        varies="digits",
        tests={count: {"counts": [count], "split": "test"} for count in (3, 4)},
        options=("robustness", "background", "digits"),
        measure="percent right",
        differences=_STAND_INS,
        detector_note="The detector's targets are what its background autoencoder fails to reconstruct.",
        recipe=StudyRecipe(
            demonstrations=60_000,
            steps=14_000,
            baseline_steps=28_000,
            batch=32,
            graph=GraphSettings(**_SUMMING, convolutions=(16, 32, 64), warp=0.08, encoding=64, width=64),
            detector=_detector(steps=1500, anchors=((10, 14),), glimpse=12, sprites=False),
            data_parameters=True,
            max_overlap=0.4,
            augmentation=0,
            cnn_width=48,
            fine_baselines=True,
            episodes=2000,
        ),
        paper={
            **_PAPER,
            "graph": GraphSettings(**_SUMMING, head=True, convolutions=(32, 64, 128, 256), encoding=256, width=512),
            "augmentation": 1,
            "max_overlap": 1.0,
            "fine_baselines": False,
        },
        paper_detector=PaperDetector(
            batch=64, presence_priors=(0.1, 0.01), temperatures=(2.0, 0.1), annealing_start=10_000, what_dim=50
        ),
    ),
    "BigFish": Preset(
        varies="backgrounds",
        tests={"water": {"first_level": 200}, "space": {"first_level": 200, "unseen_backgrounds": True}},
        options=_GAME_OPTIONS,
        recipe=StudyRecipe(
            demonstrations=40_000,
            steps=5000,
            graph=GraphSettings(patch=3, head=True, width=64),
            detector=_detector(steps=2500, anchors=((3, 2), (9, 6)), glimpse=8, sprites=False),
            epsilons=(0.5, 0.3, 0.3, 0.0),
            threshold=0.4,
            swap_backgrounds=0.7,
        ),
        paper={
            **_PAPER,
            "demonstrations": 800_000,
            "steps": 1_150_000,
            "graph": GraphSettings(head=True, patch=12, convolutions=(32, 64), encoding=512, width=512),
            "batch": 128,
            "learning_rate": 8e-4,
            "rate_drops": ((560_000 / 1_150_000, 0.1), (750_000 / 1_150_000, 0.1)),
            "epsilons": (0.5,) * 5 + (0.3,) * 3 + (0.0,),
        },
        paper_detector=PaperDetector(batch=32, presence_priors=(0.15, 0.05), annealing_start=10_000, scale_std=0.3),
    ),
}
ATARI = Preset(
    varies="false objects",
    tests={count: {"count": count} for count in (0, 3)},
    options=("teacher", "rl", "bundle"),
    differences=(
        "The paper has no Atari task. The objects are the bundle's, whose card gives their recall. The students saw "
        "false objects in half of their episodes, and the teacher never did."
    ),
    recipe=StudyRecipe(
        demonstrations=40_000,
        steps=8000,
        graph=GraphSettings(edges="star", head=True),
        detector=None,
        epsilons=(0.02, 0.1),
        data_parameters=True,
        episodes=30,
    ),
)


def task_name(name: str) -> str:
    """The proper spelling of a task or an ALE game."""
    known = {name_key(task): task for task in PRESETS}
    if (key := name_key(name.removeprefix("ocperception/"))) in known:
        return known[key]
    if name_key(name) == "pacman" or not is_ale_game(name):
        raise ValueError(
            f"Unknown task {name!r}. Choose {', '.join(PRESETS)}, or an ALE game such as Carnival. "
            "Forager stands in for the paper's dot-collecting task."
        )
    return resolve_game(name)


def preset_of(task: str) -> Preset:
    """By any spelling of the task's name."""
    return PRESETS.get(task_name(task), ATARI)


def check_options(task: str, **chosen: Any) -> None:
    """Refuse an argument of `refactor` that means nothing in this task."""
    for option, value in chosen.items():
        if value is not None and value is not False and option not in preset_of(task).options:
            takers = [name for name, own in (PRESETS | {"ALE games": ATARI}).items() if option in own.options]
            raise ValueError(f"{option} is for {', '.join(takers)}; not for {task}. Leave it out.")
