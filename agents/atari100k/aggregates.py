"""The mean, median and interquartile mean of many games' runs, as Agarwal et al. (2021) define them."""

from typing import Any

import numpy as np
from scipy import stats

_RESAMPLES = 10_000


def aggregate(scores: np.ndarray) -> dict[str, dict[str, Any]]:
    """For scores (games, seeds), each statistic's `value` and its 95% interval, `ci95`.

    The bootstrap is stratified: each game's runs are drawn anew on their own. One seed gives no interval.
    """
    games, seeds = scores.shape
    draws = np.random.default_rng(0).integers(seeds, size=(_RESAMPLES, games, seeds))
    resampled = _statistics(np.take_along_axis(scores[None], draws, axis=2))
    return {
        name: {
            "value": value.item(),
            "ci95": np.percentile(resampled[name], [2.5, 97.5]).tolist() if seeds > 1 else None,
        }
        for name, value in _statistics(scores[None]).items()
    }


def _statistics(samples: np.ndarray) -> dict[str, np.ndarray]:
    of_games = samples.mean(axis=2)
    return {
        "mean": of_games.mean(axis=1),
        "median": np.median(of_games, axis=1),
        "iqm": stats.trim_mean(samples.reshape(len(samples), -1), 0.25, axis=1),
    }
