"""The mean, median, interquartile mean and optimality gap of many runs, as Agarwal et al. (2021) define them."""

from typing import Any

import numpy as np
from scipy import stats

STATISTICS = ("mean", "median", "iqm", "optimality_gap")


def aggregate(scores: np.ndarray) -> dict[str, dict[str, Any]]:
    """For scores (games, seeds), each statistic's `value` and its 95% interval, `ci95`.

    The bootstrap is stratified: each game's runs are drawn anew on their own. One seed gives no interval.
    """
    values, intervals = _statistics(*scores), [None] * len(STATISTICS)
    if scores.shape[1] > 1:
        resampled = stats.bootstrap(tuple(scores), _statistics, n_resamples=10_000, method="percentile", random_state=0)
        intervals = np.transpose(resampled.confidence_interval).tolist()
    return {
        name: {"value": float(value), "ci95": own}
        for name, value, own in zip(STATISTICS, values, intervals, strict=True)
    }


def _statistics(*games: np.ndarray, axis: int = -1) -> np.ndarray:
    means = np.stack([runs.mean(axis) for runs in games], axis)
    runs = np.concatenate(games, axis)
    gap = 1 - runs.clip(max=1).mean(axis)
    return np.array([means.mean(axis), np.median(means, axis), stats.trim_mean(runs, 0.25, axis), gap])
