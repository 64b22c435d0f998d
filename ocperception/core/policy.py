"""Playing with anything that has SB3's `predict`."""

from typing import Any, Protocol

import numpy as np


class Policy(Protocol):
    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> Any:
        """The action and the next recurrent state."""


class Player:
    """Plays one episode: the policy's greedy action, or a random one with probability `epsilon` or without a policy."""

    def __init__(self, policy: Policy | None, actions: int, seed: int, epsilon: float = 0.0) -> None:
        self._policy = policy
        self._actions = actions
        self._epsilon = epsilon
        self._rng = np.random.default_rng(seed)
        self._state = None

    def act(self, observation: np.ndarray | None) -> int:
        if self._policy is not None:
            starts = np.array([self._state is None])
            action, self._state = self._policy.predict(observation, self._state, starts, deterministic=True)
            if self._rng.random() >= self._epsilon:
                return int(action)
        return int(self._rng.integers(self._actions))
