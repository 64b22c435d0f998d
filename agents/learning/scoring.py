"""The final score of a run."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from tqdm import trange

from ocperception.core.policy import Policy
from ocperception.evaluation.episodes import HELD_OUT_SEED, MAX_STEPS, play_episode, summarize

EPSILON = 0.01
"""Without sticky actions, a greedy agent that forgets to serve would wait for ever."""


class _HealthLog(gym.Wrapper):
    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.healths: list[float] = []

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        outcome = self.env.step(action)
        self.healths.append(outcome[4]["objects_health"])
        return outcome


def score_agent(env: gym.Env, agent: Policy, episodes: int, progress: bool) -> dict[str, Any]:
    """Whole episodes on seeds that training never uses, and the mean health of perception in them."""
    log = _HealthLog(env)
    seeds = trange(HELD_OUT_SEED, HELD_OUT_SEED + episodes, desc="Scoring", unit="episode", disable=not progress)
    played = [play_episode(log, agent, seed, MAX_STEPS, EPSILON) for seed in seeds]
    return summarize(played) | {"health": round(float(np.mean(log.healths)), 3)}
