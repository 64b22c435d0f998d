"""What teachers and students are shown."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ocperception.evaluation.rollout.driver import Step


class Observations(NamedTuple):
    """A batch of frames or object vectors and, for upper bounds and teachers, the truth behind them."""

    arrays: np.ndarray
    boxes: Sequence[Any] = ()
    steps: Sequence[Step] = ()

    @classmethod
    def of(cls, steps: Sequence[Step]) -> "Observations":
        return cls(np.stack([step.observation for step in steps]), [step.info.get("boxes") for step in steps], steps)


class Demonstrations(NamedTuple):
    """What a student learns from, in the order of play."""

    observations: Observations
    targets: np.ndarray
    """The teacher's (B, outputs)."""


Outputs = Callable[[Observations], np.ndarray]
"""A player, as the function that gives its (B, outputs)."""
