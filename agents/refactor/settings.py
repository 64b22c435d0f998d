"""The settings of a study. Each task has its own defaults."""

from dataclasses import dataclass
from typing import Literal

from ocperception.core.architecture import SpaceSettings
from ocperception.core.checks import check_choice, check_int, check_number
from ocperception.models.space.elbo import ElboSettings
from ocperception.training.settings import TrainSettings

Loss = Literal["values", "actions", "squares"]
RateDrops = tuple[tuple[float, float], ...]
MAX_DEMONSTRATIONS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class GraphSettings:
    """The student's network.

    Args:
        layer: The graph layer.
        edges: With "star", only the first object, the player, hears the others. With "none", each hears only itself.
        pooling: How the objects' results are joined.
        head: Whether dense layers follow the pooling. Without them the outputs themselves are pooled, so that more
            objects cannot give features that training never saw.
        patch: Samples a side of an object's patch.
        convolutions: Channels of the patch encoder's convolutions, each of which halves the patch. A dense layer
            follows.
        warp: The spread of a random affine map of each patch in training. Any also shuffles its colour channels.
        encoding: The size of a patch's encoding.
        width: That of the dense layers.
    """

    layer: Literal["edge-conv", "point-conv"] = "edge-conv"
    edges: Literal["complete", "star", "none"] = "complete"
    pooling: Literal["max", "sum"] = "max"
    head: bool = False
    patch: int = 8
    convolutions: tuple[int, ...] = ()
    warp: float = 0.0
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
    """What is done to the proposals of a frame.

    Args:
        dropped: The chance of each to be removed.
        false: Low-confidence proposals that are added.
    """

    dropped: float = 0.0
    false: int = 0


@dataclass(frozen=True, kw_only=True)
class StudyRecipe:
    """The sizes and settings of one `refactor` run. `recipe_for` gives a task's own.

    Args:
        demonstrations: Frames that the teacher gives.
        steps: Gradient steps of each student.
        graph: The GNN's layers.
        detector: How the detector is trained. None in Atari games, whose bundle finds the objects.
        batch: Frames a gradient step.
        learning_rate: The students' peak.
        rate_drops: Pairs of a share of the steps and a factor for the rate from there on, under plain Adam. With None,
            the rate rises and then falls linearly, under AdamW with clipped gradients.
        baseline_steps: Gradient steps of the CNN and the Relation Net, if they are more or fewer than `steps`.
        epsilons: Episodes take turns at these chances of a random action.
        episode_steps: A demonstration ends here. Many short ones show each background without its objects.
        loss: The error in the teacher's "values", less most of what all actions share; its plain "squares"; or
            cross-entropy on its best "actions".
        baseline_loss: That of the CNN and the Relation Net.
        data_parameters: Learn a weight for each frame. They mute frames with missed objects, but also hard ones, so
            they can harm where proposals are sure.
        threshold: The presence from which a proposal counts.
        augmentation: Up to this many low-confidence proposals are added to a training frame.
        swap_backgrounds: The share of the detector's and the students' frames in which a picture replaces all that
            does not move.
        cnn_width: Channels of the baselines' convolutions.
        episodes: Episodes, or pictures, of each test.
        max_overlap: The share of the smaller of two proposals that they may have in common, before the less sure goes.
        fine_baselines: Give the baselines the slower layers that they need to tell small shapes apart anywhere.
    """

    demonstrations: int
    steps: int
    graph: GraphSettings
    detector: TrainSettings | None
    batch: int = 64
    learning_rate: float = 3e-3
    rate_drops: RateDrops | None = None
    baseline_steps: int | None = None
    epsilons: tuple[float, ...] = (0.0, 0.3, 0.5)
    episode_steps: int = 1500
    loss: Loss = "values"
    baseline_loss: Loss = "values"
    data_parameters: bool = False
    threshold: float = 0.1
    augmentation: int = 2
    swap_backgrounds: float = 0.0
    cnn_width: int = 32
    episodes: int = 100
    max_overlap: float = 1.0
    fine_baselines: bool = False

    def __post_init__(self) -> None:
        check_int("demonstrations", self.demonstrations, 64, MAX_DEMONSTRATIONS)
        check_int("steps", self.steps, 1, 10**8)
        for loss in (self.loss, self.baseline_loss):
            check_choice("a loss", loss, ("values", "actions", "squares"))
        check_int("baseline_steps", self.steps if self.baseline_steps is None else self.baseline_steps, 1, 10**8)
        for share, factor in self.rate_drops or ():
            check_number("the share of the steps at a drop", share, 0, 1)
            check_number("the factor of a drop", factor, 0, 1)
        check_int("batch", self.batch, 8, 4096)
        check_int("episode_steps", self.episode_steps, 1, 10**8)
        check_number("threshold", self.threshold, 0.001, 0.999)
        check_number("max_overlap", self.max_overlap, 0, 1)
        check_int("episodes", self.episodes, 1, 100_000)
        check_int("the number of epsilons", len(self.epsilons), 1, 100)
        for epsilon in self.epsilons:
            check_number("an epsilon", epsilon, 0, 1)


@dataclass(frozen=True, kw_only=True)
class PaperSizes:
    """What the "paper" preset takes from Mu et al. for one task. The defaults are those of their two grid games.

    Args:
        demonstrations: Frames.
        steps: Gradient steps of each student.
        graph: A GNN near to theirs.
        batch: Frames a gradient step of a student.
        learning_rate: The students' first.
        drops: The steps at which that rate falls. By default it is every 100,000th.
        drop_factor: By which it falls.
        epsilons: The demonstrations' chances of a random action.
        detector_batch: Frames a gradient step of the detector.
        presence_priors: The detector's first and last.
        temperatures: Its first and last.
        annealing_start: The step from which those two fall, until step 50,000.
        scale_std: Of its prior on a box's log size, and on its place in anchors.
        what_dim: The size of its encodings.
    """

    demonstrations: int
    steps: int
    graph: GraphSettings
    batch: int = 64
    learning_rate: float = 1e-3
    drops: tuple[int, ...] | None = None
    drop_factor: float = 0.5
    epsilons: tuple[float, ...] = (0.0,)
    detector_batch: int = 8
    presence_priors: tuple[float, float] = (0.1, 0.005)
    temperatures: tuple[float, float] = (2.5, 0.5)
    annealing_start: int = 0
    scale_std: float = 0.2
    what_dim: int = 32


def detector_settings(
    *, steps: int, anchors: tuple[tuple[float, float], ...], glimpse: int, sprites: bool
) -> TrainSettings:
    """The improved SPACE: anchors of the objects' size, a plain autoencoder behind them, and one learning rate.

    Objects that are no fixed sprites are told from clutter by their colours.

    Args:
        steps: Gradient steps.
        anchors: The usual widths and heights of objects, in pixels.
        glimpse: Samples a side of an object's glimpse.
        sprites: Whether the objects are fixed sprites.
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
