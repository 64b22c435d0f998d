"""A reproduction's tables, with the published values in brackets."""

import csv
import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ocperception.agents.refactor.report import report_tables
from ocperception.evaluation.reports.tables import table
from ocperception.reproduction.ablation import SCORES, VARIANTS, WHOLE
from ocperception.reproduction.results import Results
from ocperception.reproduction.studies import STUDIES

METRICS = {
    "f_score": "F-score",
    "ap": "Average precision",
    "count_accuracy": "Count accuracy",
    "ari": "Foreground ARI",
    "ami": "AMI",
    **{f"{shots}_shot": f"{shots}-shot accuracy" for shots in (1, 4, 16, 64)},
    "cluster_accuracy": "Cluster classifier's accuracy",
}


@functools.cache
def _published() -> dict[tuple[str, ...], dict[str, float]]:
    with Path(__file__).with_name("published.csv").open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    values = {
        tuple(row[:4]): {name: float(own) for name, own in zip(header[4:], row[4:], strict=True) if own} for row in rows
    }
    for own in values.values():
        if "Mean" not in own and len(own) == len(header) - 5:
            own["Mean"] = round(float(np.mean(list(own.values()))), 1)
    return values


def _cell(values: Sequence[float], published: float | None, digits: int = 1, spread: bool = True) -> str | None:
    if not len(values):
        return None
    finite = list(filter(math.isfinite, values))
    text = f"{np.mean(finite):.{digits}f}" if finite else "never"
    if len(finite) > 1 and spread:
        text += f" ± {np.std(finite, ddof=1):.{digits}f}"
    if 0 < len(finite) < len(values):
        text += f" in {len(finite)} of {len(values)}"
    return text if published is None else f"{text} ({f'{published:g}' if math.isfinite(published) else 'never'})"


def _by_game(
    results: Results, key: tuple[str, str], measure: Callable[[dict[str, Any]], float], digits: int = 1
) -> str:
    rows = []
    for method, games in results.by_method.items():
        values = {game: [measure(run) for run in games.get(game, [])] for game in results.games}
        values["Mean"] = [float(np.mean([*filter(math.isfinite, own)] or own)) for own in values.values() if own]
        published = _published().get((*key, method.model, method.scheme), {})
        rows.append(
            [method.title, *(_cell(own, published.get(name), digits, name != "Mean") for name, own in values.items())]
        )
    return table(["", *results.games, "Mean"], rows)


def _steps_to_half(run: dict[str, Any]) -> float:
    return min((int(step) for step, scores in run["curve"].items() if scores["f_score"] > 50), default=math.inf)


def playing_table(results: Results) -> str | None:
    """The agents' returns with each detector; None if no game was played."""
    games = [game for game in results.games if results.references[game]["ram"]]

    def row(title: str, key: tuple[str, str], returns: list[list[float]]) -> list[str | None]:
        published = _published().get(("relevant", "return", *key), {})
        return [title, *(_cell(own, published.get(game)) for game, own in zip(games, returns, strict=True))]

    rows = [
        row(method.title, method[:2], [[one for run in runs.get(game, []) for one in run["returns"]] for game in games])
        for method, runs in results.by_method.items()
    ]
    ram, random = (
        row(title, (name, ""), [results.references[game][name] for game in games])
        for title, name in (("Info* (RAM)", "ram"), ("Random", "random"))
    )
    return table(["", *games], [ram, *rows, random]) if games else None


def metric_table(results: Results, objects: str, metric: str) -> str:
    """One of the `METRICS` by method and game, for "relevant" or "all" `objects`."""
    return _by_game(results, (objects, metric), lambda run: run[objects][metric])


def ablation_table(results: Results, score: str) -> str:
    """One score by variant of our recipe and game. Where a run failed, its row has no mean."""
    games = sorted({run["game"] for run in results.ablations})

    def row(title: str, variant: str, key: str) -> list[str | None]:
        runs = [run for run in results.ablations if run["variant"] == variant and run[key] is not None]
        values = [[run[key] for run in runs if run["game"] == game] for game in games]
        means = [float(np.mean(own)) for own in values] if all(values) else []
        return [title, *(_cell(own, None) for own in values), _cell(means, None, spread=False)]

    rows = [row(variant, variant, score) for variant in VARIANTS]
    if score == "f_score":  # The teacher names nothing, and has no encodings.
        rows.append(row("The teacher alone", WHOLE, "teacher"))
    return table(["", *games, "Mean"], rows)


def all_tables(results: Results) -> str:
    """Every table, as Markdown."""
    parts = [
        "Scores are in percent, as the mean ± standard deviation over seeds, and returns over episodes. The paper's "
        "values are in brackets; its means are over all eight games. Rows with 'plain' have the published losses, and "
        "the other rows with motion have our additions."
    ]
    for objects in ("relevant", "all"):
        parts.append(f"## {objects.capitalize()} objects")
        parts += [f"### {title}\n\n{metric_table(results, objects, metric)}" for metric, title in METRICS.items()]
    parts.append(
        f"## Steps to an F-score of 50\n\n{_by_game(results, ('relevant', 'steps_to_half'), _steps_to_half, 0)}"
    )
    if playing := playing_table(results):
        parts.append(f"## Returns of an agent trained on RAM objects\n\n{playing}")
    parts.append(f"## CPU minutes of training\n\n{_by_game(results, ('', ''), lambda run: run['cpu_minutes'])}")
    if results.ablations:
        parts.append("## Our recipe without each of its parts")
        parts += [f"### {title}\n\n{ablation_table(results, score)}" for score, title in SCORES.items()]
    if results.studies:
        parts.append("## Policy refactorization")
        parts += [
            f"### {report['task']}, seed {report['seed']}\n\n{report_tables(report)}\n\n"
            f"On the last test, the paper's GNN student has {STUDIES[report['task']].published}."
            for report in results.studies
        ]
    return "\n\n".join(parts) + "\n"
