"""A transfer report as tables, a plot and pictures."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from ocperception.core.files import write_atomically, write_json
from ocperception.evaluation.gap import Gap
from ocperception.evaluation.plots import png
from ocperception.evaluation.tables import table
from ocperception.perception.overlay import draw_objects

_ARMS = {"ram": "RAM", "pixels": "Pixels", "random": "Random"}
_GAP_COLUMNS = {
    "objects": "Objects",
    "misses": "Misses",
    "false_objects": "False objects",
    "wrong_classes": "Wrong classes",
    "slot_swaps": "Slot swaps",
    "position_error": "Position error (px)",
}


def transfer_tables(summary: dict[str, Any]) -> str:
    def span(interval: list[float] | None, digits: int) -> str | None:
        return None if interval is None else f"{interval[0]:.{digits}f} to {interval[1]:.{digits}f}"

    returns = table(
        ["Input", "Mean return", "95% interval", "Std", "Cut short"],
        (
            [title, summary[arm]["mean"], span(summary[arm]["ci95"], 2), summary[arm]["std"], summary[arm]["cut_short"]]
            for arm, title in _ARMS.items()
        ),
    )
    kept, gap = summary["retention"], summary["gap"]
    if kept["value"] is None:
        verdict = "Retention is undefined: on RAM, the agent does not beat random play."
    else:
        interval = f" (95% interval {span(kept['ci95'], 3)})" if kept["ci95"] else ""
        verdict = f"Retention: {kept['value']:.3f}{interval}"
    faults = table(
        ["Class", *_GAP_COLUMNS.values()], ([name, *map(row.get, _GAP_COLUMNS)] for name, row in gap["classes"].items())
    )
    return (
        f"{summary['game']}, {summary['episodes']} episodes from seed {summary['seed']}:\n\n{returns}\n\n{verdict}\n\n"
        f"Along one episode on pixels, {gap['equal_vectors']:,} of {gap['steps']:,} vectors equal those from RAM:"
        f"\n\n{faults}"
    )


def save_transfer_report(summary: dict[str, Any], gap: Gap, folder: Path) -> None:
    """transfer.json, returns.png, and worst_frames.png if the sources ever disagree."""
    write_json(folder / "transfer.json", summary)
    write_atomically(folder / "returns.png", _plot_returns(summary))
    if not gap.worst:
        (folder / "worst_frames.png").unlink(missing_ok=True)
        return
    columns = [
        np.vstack(
            [
                draw_objects(bad.frame, objects, f"{title}, step {bad.step}")
                for title, objects in (("RAM", bad.ram), ("Pixels", bad.pixels))
            ]
        )
        for bad in gap.worst
    ]
    picture = io.BytesIO()
    Image.fromarray(np.hstack(columns)).save(picture, "png")
    write_atomically(folder / "worst_frames.png", picture.getvalue())


def _plot_returns(summary: dict[str, Any]) -> bytes:
    figure = Figure(figsize=(5, 3.5), layout="constrained")
    axes = figure.subplots()
    for place, arm in enumerate(_ARMS):
        returns, mean, interval = (summary[arm][key] for key in ("returns", "mean", "ci95"))
        axes.scatter(place + np.linspace(-0.25, 0.25, len(returns)), returns, s=12, alpha=0.5)
        axes.errorbar(place, mean, interval and interval[1] - mean, fmt="_", color="black", capsize=6, markersize=24)
    axes.set_xticks(range(len(_ARMS)), list(_ARMS.values()))
    axes.set(ylabel="Return", title=f"{summary['game']}: episodes, mean and 95% interval")
    return png(figure)
