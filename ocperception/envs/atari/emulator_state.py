"""What ALE's own state leaves out, and a snapshot or a copy of an env needs."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocperception.envs.atari.frame_skip import emulate

_STICKY_REPEATS = 24
"""Enough for an action to get past the stickiness, but for a chance of 0.25 ** 24."""


@dataclass(frozen=True)
class UnsavedState:
    action: Any
    """The one that sticks; None after a reset."""
    generator: dict[str, Any]
    """The state of the generator that draws random frame skips."""

    @classmethod
    def of(cls, base: Any, action: Any) -> "UnsavedState":
        return cls(copy.deepcopy(action), base.np_random.bit_generator.state)

    def restore(self, base: Any) -> None:
        """This plays on, so restore ALE's own state afterwards."""
        rest = np.zeros(3, np.float32) if base.continuous else 0
        for _ in range(_STICKY_REPEATS):
            emulate(base, rest if self.action is None else self.action)
        base.np_random.bit_generator.state = self.generator
