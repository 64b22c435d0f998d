"""An explanation's summary as a figure."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ocperception.evaluation.reports.plots import draw_against_floor, plain


def explanation_figure(summary: dict[str, Any]) -> Figure:
    """Each class's importance against the noise floor, and the return without it, as far as they were measured."""
    importance, returns = summary["importance"], summary["returns"]
    panels = bool(summary["steps"]) + bool(returns)
    rows = max(len(importance), len(returns["without"]) if returns else 0)
    figure = Figure(figsize=(4.2 * panels, 1.4 + 0.3 * rows), layout="constrained")
    (axes,) = figure.subplots(1, panels, squeeze=False)
    if summary["steps"]:
        draw_against_floor(axes[0], importance, summary["noise_floor"])
        axes[0].set(xlabel="Importance while in view")
    if returns:
        _draw_changes(axes[-1], returns["without"])
    figure.suptitle(plain(summary["game"] or summary["agent"]))
    return figure


def _draw_changes(axes: Axes, without: dict[str, Any]) -> None:
    changes = [own["change"] for own in without.values()]
    margins = [own["change_ci95"][1] - own["change"] if own["change_ci95"] else 0 for own in without.values()]
    axes.barh(range(len(without)), changes, xerr=margins, color="C1", tick_label=list(map(plain, without)))
    axes.axvline(0, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.set(xlabel="Change in return when hidden")
