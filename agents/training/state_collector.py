"""Collects the states that a policy meets, for a student that learns to copy a teacher in them."""

from collections.abc import Sequence
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from ocperception.core.policy import Policy
from ocperception.evaluation.rollout.driver import Step, rollout
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED


class Rollout(NamedTuple):
    vectors: np.ndarray
    """Every one that the policy acted on."""
    returns: np.ndarray


class StateCollector:
    """Plays policies that have no memory, one episode in each env, on seeds below those of evaluations."""

    def __init__(self, envs: Sequence[gym.Env], max_steps: int, rng: np.random.Generator) -> None:
        self._envs, self._max_steps, self._rng = envs, max_steps, rng
        self.steps = 0

    def play(self, policy: Policy, exploration: float = 0.0) -> Rollout:
        """One episode in each env. It is greedy, but for a share `exploration` of random actions."""
        batches: list[np.ndarray] = []

        def act(steps: list[Step]) -> list[int]:
            batches.append(np.array([step.observation for step in steps]))
            actions = policy.predict(batches[-1], deterministic=True)[0]
            if exploration:
                guesses = self._rng.integers(steps[0].env.action_space.n, size=len(steps))  # type: ignore[attr-defined]
                actions = np.where(self._rng.random(len(steps)) < exploration, guesses, actions)
            return actions.tolist()

        seeds = [int(self._rng.integers(HELD_OUT_SEED)) for _ in self._envs]
        episodes = rollout(self._envs, act, seeds, max_steps=self._max_steps)
        self.steps += sum(episode.steps for episode in episodes)
        return Rollout(np.concatenate(batches), np.array([episode.score for episode in episodes]))
