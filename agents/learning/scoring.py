"""The final score of a run."""

from typing import Any

import gymnasium as gym
import numpy as np
from tqdm import trange

from ocperception.core.policy import Player, Policy
from ocperception.evaluation.episodes import HELD_OUT_SEED, MAX_STEPS, Episode, summarize

EPSILON = 0.01
"""Without sticky actions, a greedy agent that forgets to serve would wait for ever."""


def score_agent(env: gym.Env, agent: Policy, episodes: int, progress: bool) -> dict[str, Any]:
    """Whole episodes on seeds that training never uses, and the mean health of perception in them."""
    played, healths = [], []
    for seed in trange(HELD_OUT_SEED, HELD_OUT_SEED + episodes, desc="Scoring", unit="episode", disable=not progress):
        player = Player(agent, int(env.action_space.n), seed, EPSILON)  # type: ignore[attr-defined]
        vector, _ = env.reset(seed=seed)
        score, steps, terminated, truncated = 0.0, 0, False, False
        while not (terminated or truncated) and steps < MAX_STEPS:
            vector, reward, terminated, truncated, info = env.step(player.act(vector))
            score, steps = score + float(reward), steps + 1
            healths.append(info["objects_health"])
        played.append(Episode(score, steps, cut_short=not terminated))
    return summarize(played) | {"health": round(float(np.mean(healths)), 3)}
