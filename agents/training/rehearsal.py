"""Practice of what went wrong. A good agent meets its hard cases too seldom to learn them from whole games."""

from collections import deque
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from ocperception.agents.agent.env import EnvDescription
from ocperception.envs.wrappers.base import Snapshot

LENGTH = 120
"""The steps of one rehearsal."""
_EVERY, _BACK = 16, 3
"""Steps between snapshots, and how many a rehearsal goes back: far enough that the setback can still be avoided."""
_KEPT = 32


def check_rehearsal(rehearse: bool, env: EnvDescription) -> None:
    if rehearse and not env.is_atari:
        raise ValueError(
            f"Only an ALE game can go back to an earlier moment, and {env.game} is none. Leave out rehearse."
        )


class Rehearsal(gym.Wrapper):
    """Spends half of the steps on short episodes that start before a recent lost point or life.

    A reset with a seed always starts the game. The env must have an object wrapper over an ALE game.
    """

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self._recent = deque[tuple[Snapshot, dict[str, Any]]](maxlen=_BACK)
        self._setbacks = deque[tuple[Snapshot, dict[str, Any]]](maxlen=_KEPT)
        self._rng, self._is_rehearsing = np.random.default_rng(0), False
        self._owed = self._steps = self._lives = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None:
            self._rng, self._owed = np.random.default_rng(seed), 0
        self._is_rehearsing = self._owed > 0 and bool(self._setbacks)
        if self._is_rehearsing:
            snapshot, info = self._setbacks[self._rng.integers(len(self._setbacks))]
            observation = self.env.get_wrapper_attr("restore_state")(snapshot)
        self._recent.clear()
        self._steps, self._lives = 0, info["lives"]
        return observation, dict(info)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._steps, self._owed = self._steps + 1, self._owed + (-1 if self._is_rehearsing else 1)
        if (float(reward) < 0 or info["lives"] < self._lives) and len(self._recent) == _BACK:
            self._setbacks.append(self._recent[0])
            self._recent.clear()
        elif self._steps % _EVERY == 1 and not (terminated or truncated):
            self._recent.append((self.env.get_wrapper_attr("clone_state")(), dict(info)))
        self._lives = info["lives"]
        if self._is_rehearsing:
            info.pop("episode", None)  # Or the learning curve would count it as a game.
        return observation, reward, terminated, truncated or (self._is_rehearsing and self._steps >= LENGTH), info
