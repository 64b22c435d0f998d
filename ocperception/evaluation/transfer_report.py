"""A transfer report as tables, a plot and pictures."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from ocperception.evaluation.reports.pictures import png_bytes
from ocperception.evaluation.reports.plots import draw_against_floor, png, write_plot
from ocperception.evaluation.reports.tables import as_text, table, with_interval
from ocperception.evaluation.rollout.gap import BadFrame, Gap
from ocperception.formats.files import write_atomically, write_json
from ocperception.formats.outputs import check_output
from ocperception.formats.paths import user_path
from ocperception.perception.overlay import draw_objects

TRANSFER_FILES = ("transfer.json", "returns.png", "worst_frames.png")
_ARMS = {"original": "RAM, unchanged game", "ram": "RAM", "pixels": "Pixels", "random": "Random"}
_GAP_COLUMNS = {
    "objects": "Objects",
    "misses": "Misses",
    "false_objects": "False objects",
    "wrong_classes": "Wrong classes",
    "slot_swaps": "Slot swaps",
    "position_error": "Position error (px)",
}


@dataclass(frozen=True, repr=False)
class TransferReport:
    """Prints as the tables of `ocperception agent transfer`."""

    summary: dict[str, Any]
    """JSON values: the returns of `ram`, `pixels` and `random`, the `retention`, and the `gap` per class.

    `human_normalized` has the first two on that scale, in the unchanged games of Atari-57. `actions` has the share of
    steps in which the twins' actions `differ`, its `noise_floor` and its `causes`.

    For a changed game, also its `change`, the returns on the `original` one, and the `drop` that is the policy's and
    the one that is perception's. `warned` says whether a `PerceptionWarning` came."""
    gap: Gap

    @property
    def retention(self) -> float | None:
        """(pixels - random) / (RAM - random), or None if the agent does not beat random play on RAM."""
        return self.summary["retention"]["value"]

    def __repr__(self) -> str:
        return _tables(self.summary)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write transfer.json, returns.png, and worst_frames.png if the sources ever disagree.

        Args:
            folder: Where they go.
            overwrite: Replace files of these names.
        """
        folder = user_path(folder)
        check_output(folder, TRANSFER_FILES, overwrite)
        write_json(folder / "transfer.json", self.summary)
        write_atomically(folder / "returns.png", png(_figure(self.summary)))
        if self.gap.worst:
            write_atomically(
                folder / "worst_frames.png", _draw_frames(self.gap.worst, list(self.summary["gap"]["classes"]))
            )
        else:
            (folder / "worst_frames.png").unlink(missing_ok=True)

    def save_plot(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Draw the returns, and what leads the twins to different actions.

        Args:
            path: A .pdf, .svg or .png file.
            overwrite: Replace a file that is already there.
        """
        write_plot(path, _figure(self.summary), overwrite)


def _arms(summary: dict[str, Any]) -> dict[str, str]:
    return {arm: title for arm, title in _ARMS.items() if arm in summary}


def _tables(summary: dict[str, Any]) -> str:
    def span(interval: list[float] | None, digits: int) -> str | None:
        return None if interval is None else f"{interval[0]:.{digits}f} to {interval[1]:.{digits}f}"

    returns = table(
        ["Input", "Mean return", "95% interval", "Std", "Cut short"],
        (
            [title, summary[arm]["mean"], span(summary[arm]["ci95"], 2), summary[arm]["std"], summary[arm]["cut_short"]]
            for arm, title in _arms(summary).items()
        ),
    )
    kept, gap = summary["retention"], summary["gap"]
    if kept["value"] is None:
        verdict = "Retention is undefined: on RAM, the agent does not clearly beat random play."
    else:
        interval = f" (95% interval {span(kept['ci95'], 3)})" if kept["ci95"] else ""
        verdict = f"Retention: {kept['value']:.3f}{interval}"
    if normalized := summary["human_normalized"]:
        ram, pixels = (with_interval(normalized[arm]["value"], normalized[arm]["ci95"], 2) for arm in ("ram", "pixels"))
        verdict += f"\nHuman-normalised: {ram} on RAM, {pixels} on pixels"
    faults = table(
        ["Class", *_GAP_COLUMNS.values()], ([name, *map(row.get, _GAP_COLUMNS)] for name, row in gap["classes"].items())
    )
    if drop := summary.get("drop"):
        causes = {"policy": "The policy (unchanged game - RAM)", "perception": "Perception (RAM - pixels)"}
        rows = ([title, drop[name]["mean"], span(drop[name]["ci95"], 2)] for name, title in causes.items())
        verdict += "\n\n" + table(["Return lost to", "Mean", "95% interval"], rows)
    change = f" with {as_text(summary['change'])}" if summary.get("change") else ""
    score = "" if gap["class_f_score"] is None else f" The class F-score is {gap['class_f_score']:.1f}."
    return (
        f"{summary['game']}{change}, {summary['episodes']} episodes from seed {summary['seed']}:\n\n{returns}\n\n"
        f"{verdict}\n\n{'A' if summary['warned'] else 'No'} PerceptionWarning came.{score}\n"
        f"Along one episode on pixels, {gap['equal_vectors']:,} of {gap['steps']:,} vectors equal those from RAM:"
        f"\n\n{faults}\n\n{_disagreement(summary['actions'])}"
    )


def _disagreement(actions: dict[str, Any]) -> str:
    text = f"The twins lead to different actions in {actions['differ']:.1%} of those steps."
    if actions["noise_floor"] is not None:
        text += f" A pixel of jitter on RAM's objects does so in {actions['noise_floor']:.1%}."
    rows = [
        [name, f"{own['share']:.1%}", ", ".join(f"{key} {share:.1%}" for key, share in [*own["features"].items()][:3])]
        for name, own in actions["causes"].items()
    ]
    causes = table(["Taken from RAM", "Steps that it mends", "Its features that mend most"], rows)
    return f"{text}\n\n{causes}" if rows else text


def _draw_frames(worst: list[BadFrame], class_names: list[str]) -> bytes:
    def column(bad: BadFrame) -> np.ndarray:
        counts = bad.counts
        faults = f"{counts.missed} missed, {counts.false} false, {counts.wrong_class} in a wrong class"
        above = draw_objects(bad.frame, bad.ram, f"RAM, step {bad.step}", class_names=class_names)
        caption = f"Pixels: {faults}, {counts.distance:.1f} px off"
        return np.vstack([above, draw_objects(bad.frame, bad.pixels, caption, class_names=class_names)])

    return png_bytes(Image.fromarray(np.hstack([column(bad) for bad in worst])))


def _figure(summary: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    (axes, causes), arms, actions = figure.subplots(1, 2), _arms(summary), summary["actions"]
    for place, arm in enumerate(arms):
        returns, mean, interval = (summary[arm][key] for key in ("returns", "mean", "ci95"))
        axes.scatter(place + np.linspace(-0.25, 0.25, len(returns)), returns, s=12, alpha=0.5)
        axes.errorbar(place, mean, interval and interval[1] - mean, fmt="_", color="black", capsize=6, markersize=24)
    notes = [f"\n{count} cut short" if (count := summary[arm]["cut_short"]) else "" for arm in arms]
    axes.set_xticks(
        range(len(arms)), [title.replace(", ", ",\n") + note for title, note in zip(arms.values(), notes, strict=True)]
    )
    axes.set(ylabel="Return", title=f"{summary['game']}: episodes, mean and 95% interval")
    shares = {name: own["share"] for name, own in actions["causes"].items()}
    # The floor moves all objects at once, so it is no line against which to read a single class.
    floor = {} if actions["noise_floor"] is None else {"(noise floor)": actions["noise_floor"]}
    draw_against_floor(causes, {"(any cause)": actions["differ"]} | floor | shares, None)
    causes.set(xlabel="Share of steps", title="Different actions on RAM and pixels")
    return figure
