"""The one recipe of `learn`."""

from typing import Annotated

from ocperception.core.schema import FEATURES, LOOKS, SCENERY
from ocperception.core.settings import Share, between, settings_type

MAX_STEPS = 5_000_000
"""Every step is kept, in up to 2 kB."""
OF_OBJECTS = frozenset({"watch_steps", "detector_steps", "looks", "scenery"})
"""The settings that make the vector. The others are set-q's."""


@settings_type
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

    watch_steps: Annotated[int, between(100, MAX_STEPS)] = 6000
    detector_steps: Annotated[int, between(1, 10**6)] = 1000
    looks: bool = True
    scenery: bool = True
    relative: bool = True
    replays: Annotated[int, between(2, 4096)] = 48
    learning_rate: Annotated[float, between(1e-9, 1)] = 1e-3
    weight_decay: Annotated[float, between(0, 10)] = 0.1
    discount: Annotated[float, between(0.7, 0.9999)] = 0.99
    trace: Share = 0.85
    exploration: Share = 0.01
    longest_hold: Annotated[int, between(1, 10**4)] = 64
    jitter: Annotated[float, between(0, 100)] = 1.0

    @property
    def features(self) -> tuple[str, ...]:
        """Those of the agent's vector."""
        return FEATURES + LOOKS * self.looks + (SCENERY,) * self.scenery
