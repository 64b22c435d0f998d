"""A game's own values for training detectors and agents. They are plain data, which the trainers apply."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypedDict

Experiment = Literal["discovery", "play", "ablation"]


@dataclass(frozen=True, kw_only=True)
class PaperSettings:
    """What the MOC paper sets game by game. The defaults serve games that it lacks.

    Args:
        experiments: Where `reproduce` uses the game by default: to train the base models, to let an agent play, and
            to take our recipe apart.
        slots: Slot Attention's number of slots; None for the model's default.
        slot_continuity_weight: The weight of the continuity loss under Slot Attention.
        count_tolerance: As in `MOCSettings`.
        mismatch_tolerance: As in `MOCSettings`.
        background_components: Of SPACE's background mixture, at the published sizes.
        base_scale_std: The spread of the prior on box sizes, for SPACE without MOC.
        scrolls: Whether the scenery does, so that SPACE without MOC needs more than a still picture for it.
    """

    experiments: tuple[Experiment, ...] = ()
    slots: int | None = None
    slot_continuity_weight: float = 0.1
    count_tolerance: float = 1.25
    mismatch_tolerance: float = 0.1
    background_components: int = 3
    base_scale_std: float = 0.05
    scrolls: bool = False


class Departure(NamedTuple):
    """A training reward for each object of a class that was last seen between two rows."""

    class_name: str
    top: float
    bottom: float
    reward: float


class RecipeChanges(TypedDict, total=False):
    """Fields of an `AgentRecipe` that a game replaces. `options` are merged into the algorithm's own."""

    steps: int
    learning_rate: float
    network: dict[str, Any]
    options: dict[str, Any]
    penalty_weight: float
    reward_unit: float
    max_reward: float
    life_penalty: float
    departures: tuple[Departure, ...]
    position_noise: float
    dropout: float
    occlusion: float
    always_fire: bool
    mirror_row: float
