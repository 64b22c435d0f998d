"""The settings of each task: sized for a CPU, or as in Mu et al."""

from dataclasses import dataclass, replace
from typing import Literal

from ocperception.core.architecture import SpaceSettings
from ocperception.core.checks import check_choice, check_int, check_number
from ocperception.models.space.elbo import ElboSettings
from ocperception.training.settings import TrainSettings

Preset = Literal["compact", "paper"]
Loss = Literal["values", "actions"]
MAX_DEMONSTRATIONS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class GraphSettings:
    """The student's network."""

    layer: Literal["edge-conv", "point-conv"] = "edge-conv"
    edges: Literal["complete", "star", "none"] = "complete"
    """star: only the first object, the player, hears the others. none: each object hears only itself."""
    pooling: Literal["max", "sum"] = "max"
    head: bool = False
    """Whether dense layers follow the pooling. Without them the outputs themselves are pooled, so that more objects
    cannot give features that training never saw."""
    patch: int = 8
    """Samples a side of an object's patch."""
    convolutions: tuple[int, ...] = ()
    """Channels of the patch encoder's convolutions, each of which halves the patch. A dense layer follows."""
    warp: float = 0.0
    """The spread of a random affine map of each patch in training. Any also shuffles its colour channels."""
    encoding: int = 16
    width: int = 96

    def __post_init__(self) -> None:
        choices = {
            "layer": ("edge-conv", "point-conv"),
            "edges": ("complete", "star", "none"),
            "pooling": ("max", "sum"),
        }
        for name, known in choices.items():
            check_choice(name, getattr(self, name), known)
        check_number("warp", self.warp, 0, 1)
        check_int("patch", self.patch, 2 ** len(self.convolutions), 64)
        for width in (*self.convolutions, self.encoding, self.width):
            check_int("a layer's width", width, 1, 2048)
        self.__dict__.update(convolutions=tuple(self.convolutions))


@dataclass(frozen=True)
class Faults:
    """What is done to the proposals of a frame."""

    dropped: float = 0.0
    """The chance of each to be removed."""
    false: int = 0
    """Low-confidence proposals that are added."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    demonstrations: int
    """Frames."""
    steps: int
    """Gradient steps of each student."""
    graph: GraphSettings
    detector: TrainSettings | None
    """None in Atari games, whose bundle finds the objects."""
    batch: int = 64
    learning_rate: float = 3e-3
    epsilons: tuple[float, ...] = (0.0, 0.3, 0.5)
    """Episodes take turns at these chances of a random action."""
    episode_steps: int = 1500
    """A demonstration ends here. Many short ones show each background without its objects."""
    loss: Loss = "values"
    """Squared error on the teacher's outputs, or cross-entropy on its best actions."""
    baseline_loss: Loss = "values"
    """That of the CNN and the Relation Net."""
    data_parameters: bool = False
    """They mute frames with missed objects, but also hard ones, so they can harm where proposals are sure."""
    threshold: float = 0.1
    """The presence from which a proposal counts."""
    augmentation: int = 2
    """Up to this many low-confidence proposals are added to a training frame."""
    swap_backgrounds: float = 0.0
    """The share of the detector's and the students' frames in which a picture replaces all that does not move."""
    cnn_width: int = 32
    episodes: int = 100
    """Of each test."""

    def __post_init__(self) -> None:
        check_int("demonstrations", self.demonstrations, 64, MAX_DEMONSTRATIONS)
        check_int("steps", self.steps, 1, 10**8)
        for loss in (self.loss, self.baseline_loss):
            check_choice("a loss", loss, ("values", "actions"))
        check_int("batch", self.batch, 8, 4096)
        check_int("episode_steps", self.episode_steps, 1, 10**8)
        check_number("threshold", self.threshold, 0.001, 0.999)
        check_int("episodes", self.episodes, 1, 100_000)
        check_int("the number of epsilons", len(self.epsilons), 1, 100)
        for epsilon in self.epsilons:
            check_number("an epsilon", epsilon, 0, 1)


def _detector(steps: int, anchors: tuple[tuple[float, float], ...], glimpse: int, sprites: bool) -> TrainSettings:
    """The improved SPACE: anchors of the objects' size, a plain autoencoder behind them, and one learning rate.

    Objects that are no fixed sprites are told from clutter by their colours.
    """
    space = SpaceSettings(
        pixel_channels=0 if sprites else 8,
        anchors=anchors,
        glimpse=glimpse,
        background="autoencoder",
        max_proposals=256,
    )
    elbo = ElboSettings(foreground_std=0.15, background_std=0.15)
    return TrainSettings(
        steps=steps, pairs=4, motion="backdrops", sprites=sprites, pasted=12, repainted=0, space=space, elbo=elbo
    )


_COMPACT = {
    "FallingDigit": Recipe(
        demonstrations=16_000,
        steps=4000,
        graph=GraphSettings(),
        detector=_detector(600, ((10, 12),), 12, True),
        episode_steps=16,
        baseline_loss="actions",
        cnn_width=16,
    ),
    "Forager": Recipe(
        demonstrations=20_000,
        steps=3000,
        graph=GraphSettings(patch=3),
        detector=_detector(800, ((3, 3),), 6, True),
        episode_steps=30,
    ),
    "BigFish": Recipe(
        demonstrations=40_000,
        steps=5000,
        graph=GraphSettings(patch=3, head=True, width=64),
        detector=_detector(2500, ((3, 2), (9, 6)), 8, False),
        epsilons=(0.5, 0.3, 0.3, 0.0),
        threshold=0.4,
        swap_backgrounds=0.7,
    ),
    "MultiMNIST": Recipe(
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
        detector=_detector(1500, ((10, 14),), 12, False),
        data_parameters=True,
        threshold=0.3,
        augmentation=1,
        episodes=2000,
    ),
    "Atari": Recipe(
        demonstrations=40_000,
        steps=8000,
        graph=GraphSettings(edges="star", head=True),
        detector=None,
        epsilons=(0.02, 0.1),
        data_parameters=True,
        episodes=30,
    ),
}
_PAPER_ENCODER = (32, 64, 128)
_PAPER = {
    "FallingDigit": (60_000, 200_000, GraphSettings(head=True, patch=16, convolutions=(16, *_PAPER_ENCODER))),
    "Forager": (60_000, 500_000, GraphSettings(layer="point-conv", convolutions=_PAPER_ENCODER)),
    "BigFish": (800_000, 1_150_000, GraphSettings(head=True, patch=12, convolutions=(32, 64), encoding=512, width=512)),
    "MultiMNIST": (
        60_000,
        500_000,
        GraphSettings(
            layer="point-conv",
            edges="none",
            pooling="sum",
            head=True,
            patch=16,
            convolutions=(*_PAPER_ENCODER, 256),
            encoding=256,
            width=512,
        ),
    ),
}


def recipe_for(task: str, preset: Preset = "compact") -> Recipe:
    recipe = _COMPACT.get(task, _COMPACT["Atari"])
    if preset == "compact":
        return recipe
    if preset != "paper" or recipe.detector is None:
        raise ValueError(f"preset must be compact, or paper for {', '.join(_PAPER)}; got {preset!r} for {task}")
    demonstrations, steps, graph = _PAPER[task]
    graph = replace(graph, encoding=max(graph.encoding, 128), width=max(graph.width, 128))
    model = replace(recipe.detector.space, fine_channels=64, trunk_channels=128, head_width=128, coder_width=256)
    detector = replace(recipe.detector, steps=100_000, learning_rate=1e-3, space=model)
    return replace(
        recipe,
        demonstrations=demonstrations,
        steps=steps,
        graph=graph,
        detector=detector,
        learning_rate=1e-3,
        cnn_width=128,
    )
