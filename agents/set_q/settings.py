"""The recipe of `learn`."""

from collections.abc import Sequence
from typing import Annotated

from ocperception.agents.set_q.encoder import ENCODING, SetEncoder
from ocperception.core.schema import CONTROLS, FEATURES, LOOKS, SCENERY, SlotSchema
from ocperception.core.settings import Share, between, settings_type

MAX_STEPS = 5_000_000
"""Every step is kept, in up to 2 kB."""
OF_OBJECTS = frozenset(
    {"watch_steps", "detector_steps", "refits", "unknowns", "readings", "looks", "scenery", "controls"}
)
"""The settings that make the vector. The others are set-q's."""


@settings_type
class LearnSettings:
    """How `learn` spends its steps. The defaults serve all games.

    Args:
        watch_steps: Steps of random play from which the detector learns; at most half of the budget.
        detector_steps: The detector's gradient steps.
        refits: How often the detector is trained anew on the play so far, in the first quarter of the run. A new
            network then learns from all steps, as that detector sees them.
        unknowns: Whether the agent sees objects that are rare or new to the detector.
        readings: Whether the agent sees the gauges, facing, states, camera and terrain that were found.
        looks: Whether it sees each object's colour and lean.
        scenery: Whether it sees the colours around the player.
        controls: Whether it sees its own latest actions, in an ALE game.
        relative: Whether it sees objects from the player's place, or from the middle of the frame.
        by_looks: Whether colour and size tell objects of one class apart, so that a rare one is read among a crowd.
        grid: Whether it also sees the player's place on a grid, as a maze needs.
        neighbours: Whether it sees each object's nearest one of another class.
        replays: Transitions that are learned from, for each step.
        forecast: The weight of predicting the player's motion, and the rewards and deaths that come soon.
        learning_rate: It falls towards the end.
        weight_decay: AdamW's.
        discount: At the end. The horizon starts at a third of that.
        trace: The lambda of the returns; 0 gives one-step Q-learning.
        exploration: The chance of starting a random action, once it has stopped falling.
        longest_hold: Steps for which a random action may be held.
        jitter: The noise, in pixels, that is added to replayed objects.

    Example:
        >>> LearnSettings(looks=False, scenery=False, controls=False).features
        ('present', 'x', 'y', 'dx', 'dy', 'w', 'h')
    """

    watch_steps: Annotated[int, between(100, MAX_STEPS)] = 6000
    detector_steps: Annotated[int, between(1, 10**6)] = 1000
    refits: Annotated[int, between(0, 10)] = 0
    unknowns: bool = True
    readings: bool = True
    looks: bool = True
    scenery: bool = True
    controls: bool = True
    relative: bool = True
    by_looks: bool = True
    grid: bool = True
    neighbours: bool = True
    replays: Annotated[int, between(2, 4096)] = 48
    forecast: Annotated[float, between(0, 100)] = 0.5
    learning_rate: Annotated[float, between(1e-9, 1)] = 1e-3
    weight_decay: Annotated[float, between(0, 10)] = 0.1
    discount: Annotated[float, between(0.7, 0.9999)] = 0.99
    trace: Share = 0.85
    exploration: Share = 0.01
    longest_hold: Annotated[int, between(1, 10**4)] = 64
    jitter: Annotated[float, between(0, 100)] = 1.0

    @property
    def features(self) -> tuple[str, ...]:
        """Those of the agent's vector, besides the readings."""
        return FEATURES + LOOKS * self.looks + (CONTROLS,) * self.controls + (SCENERY,) * self.scenery

    def encoder(self, schema: SlotSchema, without: Sequence[str] = ()) -> SetEncoder:
        """What turns vectors into the network's inputs.

        Args:
            schema: That of the vectors.
            without: Classes, slots and entries that the agent cannot see.
        """
        return SetEncoder(schema, without, **{name: getattr(self, name) for name in ENCODING})
