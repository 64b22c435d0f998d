"""The one recipe of `learn`."""

from dataclasses import dataclass

from ocperception.core.checks import check_int, check_number
from ocperception.core.schema import APPEARANCE, FEATURES, SCENERY

MAX_STEPS = 5_000_000
"""Every step is kept, in up to 2 kB."""
OF_OBJECTS = frozenset({"watch_steps", "detector_steps", "looks", "scenery"})
"""The settings that make the vector. The others are the learner's."""


@dataclass(frozen=True, kw_only=True)
class LearnSettings:
    """How `learn` spends its steps. The defaults serve all games.

    Args:
        watch_steps: Steps of random play from which the detector learns; at most half of the budget.
        detector_steps: The detector's gradient steps.
        looks: Whether the agent sees each object's colour and lean.
        scenery: Whether it sees the colours around the player.
        relative: Whether it sees objects from the player's place, or from the middle of the frame.
        replays: Transitions that are learned from, for each step.
        learning_rate: It falls towards the end.
        weight_decay: AdamW's.
        discount: At the end. The horizon starts at a third of that.
        trace: The lambda of the returns; 0 gives one-step Q-learning.
        exploration: The chance of starting a random action, once it has stopped falling.
        longest_hold: Steps for which a random action may be held.
        jitter: The noise, in pixels, that is added to replayed objects.

    Example:
        >>> LearnSettings(looks=False, scenery=False).features
        ('present', 'x', 'y', 'dx', 'dy', 'w', 'h')
    """

    watch_steps: int = 6000
    detector_steps: int = 1000
    looks: bool = True
    scenery: bool = True
    relative: bool = True
    replays: int = 48
    learning_rate: float = 1e-3
    weight_decay: float = 0.1
    discount: float = 0.99
    trace: float = 0.85
    exploration: float = 0.01
    longest_hold: int = 64
    jitter: float = 1.0

    def __post_init__(self) -> None:
        for name in ("looks", "scenery", "relative"):
            if not isinstance(getattr(self, name), bool):
                raise ValueError(f"{name} must be True or False; got {getattr(self, name)!r}")
        check_int("watch_steps", self.watch_steps, 100, MAX_STEPS)
        check_int("detector_steps", self.detector_steps, 1, 10**6)
        check_int("replays", self.replays, 2, 4096)
        check_int("longest_hold", self.longest_hold, 1, 10**4)
        check_number("learning_rate", self.learning_rate, 1e-9, 1)
        check_number("weight_decay", self.weight_decay, 0, 10)
        check_number("discount", self.discount, 0.7, 0.9999)
        check_number("trace", self.trace, 0, 1)
        check_number("exploration", self.exploration, 0, 1)
        check_number("jitter", self.jitter, 0, 100)

    @property
    def features(self) -> tuple[str, ...]:
        """Those of the agent's vector."""
        return FEATURES + APPEARANCE * self.looks + (SCENERY,) * self.scenery
