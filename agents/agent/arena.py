"""Episodes played side by side, so that one call of the policy serves them all."""

from collections.abc import Sequence
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from ocperception.core.policy import Policy
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED


class Rollout(NamedTuple):
    vectors: np.ndarray
    """Every one that the policy acted on."""
    returns: np.ndarray


class Arena:
    """Plays policies that have no memory, on seeds below those of evaluations.

    Args:
        envs: One for each episode of a rollout.
        max_steps: After which an episode is cut short.
        rng: Draws the seeds.
    """

    def __init__(self, envs: Sequence[gym.Env], max_steps: int, rng: np.random.Generator) -> None:
        self._envs, self._max_steps, self._rng = envs, max_steps, rng
        self.steps = 0

    def play(self, policy: Policy, exploration: float = 0.0) -> Rollout:
        """One episode in each env. It is greedy, but for a share `exploration` of random actions."""
        envs = self._envs
        latest = np.array([env.reset(seed=int(self._rng.integers(HELD_OUT_SEED)))[0] for env in envs])
        playing, returns = list(range(len(envs))), np.zeros(len(envs))
        seen: list[np.ndarray] = []
        while playing and len(seen) < self._max_steps:
            seen.append(latest[playing])
            self.steps += len(playing)
            actions = policy.predict(seen[-1], deterministic=True)[0]
            if exploration:
                guesses = self._rng.integers(envs[0].action_space.n, size=len(actions))  # type: ignore[attr-defined]
                actions = np.where(self._rng.random(len(actions)) < exploration, guesses, actions)
            for index, action in zip(playing.copy(), actions.tolist(), strict=True):
                latest[index], reward, terminated, truncated, _ = envs[index].step(action)
                returns[index] += float(reward)
                if terminated or truncated:
                    playing.remove(index)
        return Rollout(np.concatenate(seen), returns)
