"""A reproduction's figures. Curves and maps are those of each method's first seed."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ocperception.evaluation.discovery.encodings import SHOTS
from ocperception.reproduction.results import Results
from ocperception.reproduction.tables import METRICS

_COLUMNS = 4
Line = Callable[[dict[str, Any]], tuple[Any, Any]]


def figures(results: Results) -> Iterator[tuple[str, Figure]]:
    """Each figure, with the stem of its file."""

    def learning(run: dict[str, Any]) -> tuple[Any, Any]:
        return zip(*sorted((int(step), own["f_score"]) for step, own in run["curve"].items()), strict=True)  # type: ignore[return-value]

    def precision_recall(run: dict[str, Any]) -> tuple[Any, Any]:
        return np.linspace(0, 100, len(run["relevant"]["precisions"])), run["relevant"]["precisions"]

    def few_shot(run: dict[str, Any]) -> tuple[Any, Any]:
        return list(map(str, SHOTS)), [run["relevant"][f"{shots}_shot"] for shots in SHOTS]

    yield "scores", _bars(results)
    yield "learning", _lines(results, learning, "Steps", "Validation F-score")
    yield "precision-recall", _lines(results, precision_recall, "Recall at an IoU of 0.5", "Precision")
    yield "few-shot", _lines(results, few_shot, "Examples a class", "Accuracy")
    for kind in ("pca", "tsne"):
        yield kind, _maps(results, kind)


def _bars(results: Results) -> Figure:
    figure, methods = Figure(figsize=(11, 7), layout="constrained"), results.by_method
    for axes, metric in zip(figure.subplots(3, sharex=True), ("f_score", "ari", "ami"), strict=True):
        for index, (method, games) in enumerate(methods.items()):
            values = [[run["relevant"][metric] for run in runs] for runs in games.values()]
            places = [results.games.index(game) + 0.8 * ((index + 0.5) / len(methods) - 0.5) for game in games]
            means, spreads = (list(map(statistic, values)) for statistic in (np.mean, np.std))
            axes.bar(places, means, 0.8 / len(methods), yerr=spreads, label=method.title)
        axes.set(ylabel=METRICS[metric], ylim=(0, 102), xticks=range(len(results.games)), xticklabels=results.games)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _lines(results: Results, line: Line, across: str, up: str) -> Figure:
    rows, columns = -(-len(results.games) // _COLUMNS), min(len(results.games), _COLUMNS)
    figure, handles = Figure(figsize=(11, 1.2 + 2.2 * rows), layout="constrained"), {}
    for place, game in enumerate(results.games):
        axes = figure.add_subplot(rows, columns, place + 1, title=game, ylim=(-2, 102))
        for index, (method, games) in enumerate(results.by_method.items()):
            if game in games:
                (handles[method.title],) = axes.plot(*line(games[game][0]), color=f"C{index}")
    figure.supxlabel(across)
    figure.supylabel(up)
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=3)
    return figure


def _maps(results: Results, kind: str) -> Figure:
    methods = results.by_method
    figure = Figure(figsize=(2 + 1.7 * len(methods), 1.5 * len(results.games) + 0.3), layout="constrained")
    for row, game in zip(figure.subplots(len(results.games), len(methods), squeeze=False), results.games, strict=True):
        maps = [games[game][0]["relevant"]["maps"] if game in games else None for games in methods.values()]
        names, handles = sorted({name for own in maps if own for name in own["labels"]}), {}
        for axes, method, own in zip(row, methods, maps, strict=True):
            axes.set(xticks=[], yticks=[])
            axes.set_title(method.title if game == results.games[0] else "", fontsize=9)
            for name in sorted(set(own["labels"])) if own else ():
                points = np.array(own[kind])[np.array(own["labels"]) == name]  # type: ignore[index]
                handles[name] = axes.scatter(*points.T, s=6, color=f"C{names.index(name)}")
        row[0].set_ylabel(game)
        if handles:
            row[-1].legend(handles.values(), handles, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=6)
    return figure
