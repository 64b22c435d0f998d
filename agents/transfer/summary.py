"""The runs of `agent benchmark` as a headline, a table and a plot."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ocperception.evaluation.reports.plots import plain
from ocperception.evaluation.reports.tables import table, with_interval
from ocperception.evaluation.rollout.episodes import estimate
from ocperception.games.atari57 import RANDOM_AND_HUMAN

LOW_RETENTION = 0.8
Run = Mapping[str, Any]
"""A `game`, a `seed`, and either a `result` or an `error`."""


def headline(runs: Sequence[Run]) -> dict[str, Any]:
    """A game counts as the mean of its runs. A failed run counts as 0, and so does an undefined retention."""
    games = {game: [run["result"] for run in runs if run["game"] == game] for game in (run["game"] for run in runs)}
    with_humans = [game for game in games if game in RANDOM_AND_HUMAN]

    def median(names: Sequence[str], figure: Callable[[Any], Mapping[str, Any]]) -> float | None:
        means = [np.mean([(own and figure(own)["value"]) or 0 for own in games[name]]) for name in names]
        return float(np.median(means)) if means else None

    return {
        "games": len(games),
        "above_random": [game for game, results in games.items() if all(map(_beats_random, results))],
        "games_with_human_score": len(with_humans),
        "median_human_normalized": median(with_humans, lambda own: own["human_normalized"]["pixels"]),
        "median_retention": median(list(games), lambda own: own["retention"]),
        "low_retention": [game for game, results in games.items() if any(map(_clearly_loses, results))],
    }


def _beats_random(result: Mapping[str, Any] | None) -> bool:
    gain = result and estimate(np.subtract(result["pixels"]["returns"], result["random"]["returns"]))["ci95"]
    return bool(gain and gain[0] > 0)


def _clearly_loses(result: Mapping[str, Any] | None) -> bool:
    return bool(result and (interval := result["retention"]["ci95"]) and interval[1] < LOW_RETENTION)


def summary_text(runs: Sequence[Run]) -> str:
    header = ["Game", "Seed", "Agent", "Episodes", "Random", "RAM", "Pixels", "Human-normalised", "Retention"]
    header += ["Actions that differ (floor)", "Main cause"]
    rows = ([run["game"], run["seed"], *_cells(run["result"])] for run in runs)
    whole = headline(runs)
    lines = [f"Games clearly above random play from pixels: {len(whole['above_random'])} of {whole['games']}."]
    count, score = whole["games_with_human_score"], whole["median_human_normalized"]
    if count:
        lines.append(f"Median human-normalised score, of the {count} in Atari-57: {score:.2f}.")
    low = ", ".join(whole["low_retention"]) or "none"
    lines.append(f"Median retention: {whole['median_retention']:.2f}. Clearly under {LOW_RETENTION}: {low}.")
    lines.append("Brackets are 95% intervals. Retention is undefined unless RAM clearly beats random play.")
    lines.append("In the medians, a failed run or an undefined retention counts as 0.")
    padded = ([*row, *[None] * (len(header) - len(row))] for row in rows)
    return table(header, padded) + "\n\n" + "\n".join(lines)


def _cells(result: Mapping[str, Any] | None) -> list[Any]:
    if result is None:
        return ["failed or unfinished"]
    cut_short, normalized = max(result[arm]["cut_short"] for arm in ("ram", "pixels")), result["human_normalized"]
    return [
        "{algorithm}, {steps:,} steps".format(**result["training"]),
        f"{result['episodes']}" + f", {cut_short} cut short" * bool(cut_short),
        f"{result['random']['mean']:,.1f}",
        *(with_interval(result[arm]["mean"], result[arm]["ci95"], 1) for arm in ("ram", "pixels")),
        normalized and with_interval(normalized["pixels"]["value"], normalized["pixels"]["ci95"], 2),
        with_interval(result["retention"]["value"], result["retention"]["ci95"], 2),
        "{differ:.0%} ({noise_floor:.0%})".format(**result["actions"]),
        _main_cause(result["actions"]["causes"]),
    ]


def _main_cause(causes: Mapping[str, Any]) -> str | None:
    """With the feature that accounts for most of it, as in Ball.dy."""
    name = next(iter(causes), None)
    return name and ".".join([name, *causes[name]["features"]][:2])


def summary_figure(runs: Sequence[Run]) -> Figure:
    figure = Figure(figsize=(7.5, 1.3 + 0.28 * len(runs)), layout="constrained")
    scores, kept = figure.subplots(1, 2, sharey=True)
    results = {place: run["result"] for place, run in enumerate(runs) if run["result"]}
    normalized = {place: own["human_normalized"] for place, own in results.items() if own["human_normalized"]}
    for axes, title, color, shift, figures in (
        (scores, "RAM", "C0", -0.15, {place: own["ram"] for place, own in normalized.items()}),
        (scores, "Pixels", "C1", 0.15, {place: own["pixels"] for place, own in normalized.items()}),
        (kept, None, "black", 0, {place: own["retention"] for place, own in results.items()}),
    ):
        known = {place + shift: own for place, own in figures.items() if own["value"] is not None}
        axes.scatter([own["value"] for own in known.values()], list(known), s=14, color=color, label=title)
        for place, own in known.items():
            axes.hlines(place, *(own["ci95"] or [own["value"]] * 2), color=color)
    several = len({run["seed"] for run in runs}) > 1
    names = [run["game"] + f", seed {run['seed']}" * several + " (failed)" * (not run["result"]) for run in runs]
    scores.set_yticks(range(len(runs)), list(map(plain, names)))
    if any(abs(own[arm]["value"]) > 3 for own in normalized.values() for arm in own):
        scores.set_xscale("symlog", linthresh=1)
    scores.set(ylim=(len(runs) - 0.5, -0.5), xlabel="Human-normalised score")
    kept.set(xlabel="Retention")
    for axes in (scores, kept):
        axes.axvline(0, color="lightgrey", zorder=0)
        axes.axvline(1, color="grey", linestyle="--", zorder=0)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure
