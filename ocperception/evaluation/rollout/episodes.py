"""Whole episodes, and statistics of their returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from scipy import stats

from ocperception.core.policy import Player, Policy

HELD_OUT_SEED = 1_000_000
"""The first episode's seed by default. Training seeds its envs from 0."""
MAX_STEPS = 27_000
"""ALE's own limit at frame skip 4. An agent that never serves or never dies would otherwise hold up an evaluation."""
_RESAMPLES = 10_000


@dataclass(frozen=True)
class Episode:
    score: float
    steps: int
    cut_short: bool
    """Stopped by a step cap or a time limit, not by the game."""


def play_episode(
    env: gym.Env, policy: Policy | None, seed: int, max_steps: int = MAX_STEPS, epsilon: float = 0.0
) -> Episode:
    """Greedy play but for a share `epsilon` of the steps, or random play without a policy."""
    player = Player(policy, int(env.action_space.n), seed, epsilon)  # type: ignore[attr-defined]
    observation, _ = env.reset(seed=seed)
    score, steps, terminated, truncated = 0.0, 0, False, False
    while not (terminated or truncated) and steps < max_steps:
        observation, reward, terminated, truncated, _ = env.step(player.act(observation))
        score, steps = score + float(reward), steps + 1
    return Episode(score, steps, cut_short=not terminated)


def summarize(episodes: Sequence[Episode]) -> dict[str, Any]:
    returns = np.array([episode.score for episode in episodes])
    cut_short = sum(episode.cut_short for episode in episodes)
    return estimate(returns) | {"cut_short": cut_short, "returns": returns.tolist()}


def estimate(returns: np.ndarray) -> dict[str, Any]:
    """The mean with its 95% Student-t interval; one episode has neither interval nor spread."""
    mean, std, interval = float(returns.mean()), None, None
    if len(returns) > 1:
        std = float(returns.std(ddof=1))
        margin = float(stats.t.ppf(0.975, len(returns) - 1) * std / np.sqrt(len(returns)))
        interval = [mean - margin, mean + margin]
    return {"mean": mean, "std": std, "ci95": interval}


def retention(ram: np.ndarray, pixels: np.ndarray, random: np.ndarray) -> dict[str, Any]:
    """(pixels - random) / (RAM - random), with a 95% bootstrap interval over the shared seeds.

    Each is None where the agent on RAM does not beat random play, since there is then nothing to retain.
    """
    kept, gain = pixels - random, ram - random
    if gain.mean() <= 0:
        return {"value": None, "ci95": None}
    draws = np.random.default_rng(0).integers(len(ram), size=(min(_RESAMPLES, 10**7 // len(ram)), len(ram)))
    gains = gain[draws].mean(axis=1)
    interval = None
    if len(ram) > 1 and (gains > 0).mean() > 0.975:
        interval = np.percentile(kept[draws].mean(axis=1)[gains > 0] / gains[gains > 0], [2.5, 97.5]).tolist()
    return {"value": float(kept.mean() / gain.mean()), "ci95": interval}
