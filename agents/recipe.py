"""The settings with which an agent is trained."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True, kw_only=True)
class AgentRecipe:
    """The settings of one training run. `agent.json` records them under these names.

    Args:
        steps: Env steps in all.
        envs: Envs played side by side.
        learning_rate: At the start; it falls linearly to zero.
        network: JSON values: the policy's sizes, and the keywords of its features extractor. With `nearest`, that is
            `SetFeatures`, and otherwise `RelativeFeatures`. `without` lists the classes and concepts left out.
        options: Keywords for the algorithm's constructor.
        penalty_weight: Multiplies negative rewards during training. Reported returns are the game's own.
        reward_unit: Game points that count as 1.
        max_reward: Rewards are clipped to this size, in those units.
        life_penalty: The cost of a lost life, in those units.
        departures: Rows of `class, top, bottom, reward`: an object of the class that goes, and was last seen between
            those heights, earns the reward.
        position_noise: As for `RAMObjectWrapper`.
        dropout: As for `RAMObjectWrapper`.
        occlusion: As for `RAMObjectWrapper`.
        always_fire: Use only the actions that press the button.
        mirror_row: The height, in pixels, about which the game is symmetric, if it is. See `Mirror`.
    """

    steps: int
    envs: int
    learning_rate: float
    network: dict[str, Any]
    options: dict[str, Any] = field(default_factory=dict)
    penalty_weight: float = 1.0
    reward_unit: float = 1.0
    max_reward: float = 100.0
    life_penalty: float = 0.0
    departures: tuple[tuple[str, float, float, float], ...] = ()
    position_noise: float = 0.0
    dropout: float = 0.0
    occlusion: float = 0.0
    always_fire: bool = False
    mirror_row: float | None = None

    def changed(self, changes: Mapping[str, Any]) -> "AgentRecipe":
        """A copy with other values, by field. `options` join the recipe's own; every other field is replaced."""
        return replace(self, **{**changes, "options": self.options | changes.get("options", {})})

    def sized(self, steps: int, envs: int) -> "AgentRecipe":
        """A copy for a run of another size, with the options that depend on it."""
        if "learning_starts" in self.options:  # A short run must not end before it has learned anything.
            options = {"learning_starts": min(self.options["learning_starts"], steps // 4)}
        else:
            options = {"batch_size": min(self.options["batch_size"], self.options["n_steps"] * envs)}
        return self.changed({"steps": steps, "envs": envs, "options": options})
