"""The count of the steps that a run takes."""

import math
from typing import Any, SupportsFloat

import gymnasium as gym

from ocperception.core.games import DEFAULT_FRAME_SKIP


class BudgetSpent(Exception):
    """No further step may be taken."""


class Budget(gym.Wrapper):
    """Counts steps, and the no-ops of a reset too. It raises `BudgetSpent` rather than pass its limit.

    Args:
        limit: In the agent's steps.
        no_ops: The most idle frames with which its episodes start.
    """

    def __init__(self, env: gym.Env, limit: int, no_ops: int = 0) -> None:
        super().__init__(env)
        self._no_ops, self.limit = no_ops, limit
        self.used = 0.0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if self.used + self._no_ops / DEFAULT_FRAME_SKIP >= self.limit:
            raise BudgetSpent
        observation, info = self.env.reset(seed=seed, options=options)
        if self._no_ops:
            self.used += math.ceil(min(info["episode_frame_number"], self._no_ops) / DEFAULT_FRAME_SKIP)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if self.used >= self.limit:
            raise BudgetSpent
        self.used += 1
        return self.env.step(action)
