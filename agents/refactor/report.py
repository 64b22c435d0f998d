"""A study's results as tables and a plot."""

from itertools import zip_longest
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ocperception.agents.refactor.presets import preset_of
from ocperception.agents.refactor.variants import CROWDED_BATCH_DIVISOR
from ocperception.evaluation.reports.plots import png
from ocperception.evaluation.reports.tables import as_text, table
from ocperception.formats.files import write_atomically, write_json

REPORT_FILES = ("scores.png", "scores.md", "scores.json")


def _cell(score: dict[str, Any] | None) -> str | None:
    if score is None:
        return None
    return f"{score['mean']:.2f}" + (f" ± {score['ci95'][1] - score['mean']:.2f}" if score["ci95"] else "")


def report_tables(report: dict[str, Any]) -> str:
    """The report that `refactor` returns, as Markdown."""
    rows, tests = report["rows"], [f"{test} {report['axis']}" for test in report["tests"]]
    lines = [[row["title"], *map(_cell, row["scores"]), row.get("cpu_minutes")] for row in rows]
    for name in ("recall", "precision"):
        lines += [
            [f"Proposals' {name} (%)", *(100 * score[name] for score in row["scores"]), None]
            for row in rows
            if name in row["scores"][0]
        ]
    headings = ["", *tests, "Training, CPU minutes"]
    if any("as_trained" in row for row in rows):
        headings.insert(1, "As trained")
        for line, cell in zip_longest(lines, (_cell(row.get("as_trained")) for row in rows)):
            line.insert(1, cell)
    measure = preset_of(report["task"]).measure
    text = (
        f"{report['task']}, mean {measure} with its 95% margin, over {report['recipe']['episodes']} held-out seeds:\n\n"
        + table(headings, lines)
    )
    if faulty := [row for row in rows if "faults_in_play" in row]:
        names = list(faulty[0]["faults_in_play"])
        lines = [[row["title"], *(_cell(row["faults_in_play"].get(name)) for name in names)] for row in faulty]
        text += f"\n\nWith faults during play, on {tests[-1]}:\n\n{table(['', *names], lines)}"
    return f"{text}\n\n{_set_up(report)}"


def _set_up(report: dict[str, Any]) -> str:
    """What a reader needs in order to compare the rows with each other and with Mu et al."""
    recipe, task = report["recipe"], preset_of(report["task"])
    notes = [
        f"Each student had {recipe['steps']:,} steps of {recipe['batch']} out of {recipe['demonstrations']:,} frames.",
        *(f"{name.capitalize()}: {report[name]}." for name in ("background", "digits") if report[name]),
        *([f"Teacher: {report['teacher']}."] if "teacher" in task.options else []),
    ]
    if recipe["baseline_steps"]:
        notes.insert(1, f"The CNN and the Relation Net had {recipe['baseline_steps']:,} steps.")
    if recipe["detector"] and recipe["detector"]["scheme"] != "base":
        notes.append(task.detector_note)
    if recipe["swap_backgrounds"]:
        notes.append("Training frames, the baselines' too, get random backgrounds, which the paper's do not.")
    notes.append(task.differences)
    if report["robustness"]:
        notes.append(f"The student trained with 25 false had batches of {recipe['batch'] // CROWDED_BATCH_DIVISOR}.")
    if report["rl_steps"]:
        notes.append(f"Networks trained by RL had {report['rl_steps']:,} env steps.")
    return as_text(" ".join(filter(None, notes)))


def save_report(report: dict[str, Any], folder: Path) -> None:
    """Write `scores.png`, `scores.md` and `scores.json`."""
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for index, row in enumerate(report["rows"]):
        means = [score["mean"] for score in row["scores"]]
        margins = [score["ci95"][1] - score["mean"] if score["ci95"] else 0 for score in row["scores"]]
        axes.errorbar(report["tests"], means, margins, marker="os"[index // 10 % 2], capsize=3, label=row["title"])
    axes.set(
        xlabel=report["axis"].capitalize(), ylabel="Score", title=report["task"], xticks=axes.lines[0].get_xdata(False)
    )
    figure.legend(loc="outside right upper", fontsize="small")
    write_atomically(folder / "scores.png", png(figure))
    write_atomically(folder / "scores.md", (report_tables(report) + "\n").encode())
    write_json(folder / "scores.json", report)
