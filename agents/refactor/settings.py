"""The settings of a study. Each task has its own defaults."""

from dataclasses import dataclass
from typing import Annotated, Literal

from ocperception.core.settings import Share, between, settings_type
from ocperception.training.settings import TrainSettings

Loss = Literal["values", "actions", "squares"]
RateDrops = tuple[tuple[Share, Share], ...]
_Steps = Annotated[int, between(1, 10**8)]
_Width = Annotated[int, between(1, 2048)]


@settings_type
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
    patch: Annotated[int, between(1, 64)] = 8
    convolutions: tuple[_Width, ...] = ()
    warp: Share = 0.0
    encoding: _Width = 16
    width: _Width = 96

    def __post_init__(self) -> None:
        if not self.patch >> len(self.convolutions):
            raise ValueError(f"A patch of {self.patch} cannot be halved by {len(self.convolutions)} convolutions.")


@dataclass(frozen=True)
class Faults:
    """What is done to the proposals of a frame.

    Args:
        dropped: The chance of each to be removed.
        false: Low-confidence proposals that are added.
    """

    dropped: float = 0.0
    false: int = 0


@settings_type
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

    demonstrations: Annotated[int, between(64, 1_000_000)]
    steps: _Steps
    graph: GraphSettings
    detector: TrainSettings | None
    batch: Annotated[int, between(8, 4096)] = 64
    learning_rate: Annotated[float, between(1e-9, 1)] = 3e-3
    rate_drops: RateDrops | None = None
    baseline_steps: _Steps | None = None
    epsilons: tuple[Share, ...] = (0.0, 0.3, 0.5)
    episode_steps: _Steps = 1500
    loss: Loss = "values"
    baseline_loss: Loss = "values"
    data_parameters: bool = False
    threshold: Annotated[float, between(0.001, 0.999)] = 0.1
    augmentation: Annotated[int, between(0, 256)] = 2
    swap_backgrounds: Share = 0.0
    cnn_width: _Width = 32
    episodes: Annotated[int, between(1, 100_000)] = 100
    max_overlap: Share = 1.0
    fine_baselines: bool = False

    def __post_init__(self) -> None:
        if not self.epsilons:
            raise ValueError("epsilons needs at least one chance of a random action, such as (0.0,).")
