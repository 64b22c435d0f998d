"""Episodes, and statistics of their returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

_RESAMPLES = 10_000
HELD_OUT_SEED = 1_000_000
"""The first episode's seed by default. Training seeds its envs from 0."""
MAX_STEPS = 27_000
"""ALE's own limit at frame skip 4. An agent that never serves or never dies would otherwise hold up an evaluation."""


@dataclass(frozen=True)
class Episode:
    score: float
    steps: int
    cut_short: bool
    """Stopped by a step cap or a time limit, not by the game."""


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

    Each is None where the agent on RAM does not clearly beat random play: the ratio would be one of noise.
    """
    kept, gain = pixels - random, ram - random
    if gain.mean() <= 0:
        return {"value": None, "ci95": None}
    interval = None
    if len(ram) > 1:
        options = {"n_resamples": min(_RESAMPLES, 10**7 // len(ram)), "method": "percentile", "random_state": 0}
        if stats.bootstrap((gain,), np.mean, **options).confidence_interval.low <= 0:
            return {"value": None, "ci95": None}
        interval = list(map(float, stats.bootstrap((kept, gain), _ratio, paired=True, **options).confidence_interval))
    return {"value": float(kept.mean() / gain.mean()), "ci95": interval}


def _ratio(kept: np.ndarray, gain: np.ndarray, axis: int) -> np.ndarray:
    """The rare resample without any gain falls outside the interval."""
    return kept.mean(axis) / np.maximum(gain.mean(axis), 1e-12)
