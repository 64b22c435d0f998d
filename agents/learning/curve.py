"""A run's learning curve, as a picture."""

import numpy as np
from matplotlib.figure import Figure

from ocperception.agents.training.job import Curve, recent_return
from ocperception.evaluation.reports.plots import png

_SMOOTHED = 10


def curve_picture(game: str, curve: Curve, steps: int, score: float) -> bytes:
    figure = Figure((7, 4), layout="constrained")
    axes, (ends, scores) = figure.subplots(), np.reshape(curve, (-1, 2)).T
    means = [recent_return(curve[max(end - _SMOOTHED, 0) : end]) for end in range(1, len(curve) + 1)]
    axes.plot(ends, scores, ".", color="C0", alpha=0.4, label="An episode of training, with exploration")
    axes.plot(ends, np.array(means), color="C0", label=f"The mean of the last {_SMOOTHED}")
    axes.axhline(score, color="C1", linestyle="--", label="The final score")
    axes.set(xlim=(0, steps), xlabel="Steps", ylabel="Score")
    axes.set_title(game, parse_math=False)
    axes.legend()
    return png(figure)
