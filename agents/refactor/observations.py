"""What teachers and students are shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import gymnasium as gym
import numpy as np


@dataclass(frozen=True)
class Observations:
    """A batch of observations and, for upper bounds and teachers, the truth behind them.

    Args:
        arrays: Frames or object vectors.
        boxes: The true boxes of each.
        envs: The env that gave each.
        first: Whether they start their episodes.
    """

    arrays: np.ndarray
    boxes: Sequence[np.ndarray] = ()
    envs: Sequence[gym.Env] = ()
    first: bool = False


@dataclass(frozen=True)
class Demonstrations:
    """What a student learns from.

    Args:
        seen: In the order of play.
        targets: The teacher's (B, outputs) for them.
    """

    seen: Observations
    targets: np.ndarray


Actor = Callable[[Observations], np.ndarray]
"""Gives (B, outputs)."""
