"""A grid's results, as values and as tables beside the published ones."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ocperception.agents.atari100k.aggregates import aggregate
from ocperception.agents.atari100k.references import PUBLISHED, TUNING_GAMES, human_normalized
from ocperception.agents.learning.scoring import EPSILON
from ocperception.evaluation.reports.tables import table
from ocperception.games.atari100k import RANDOM_AND_HUMAN
from ocperception.perception.health.signal import LOW

_STEPS = 100_000


def summarize_runs(runs: Sequence[Mapping[str, Any]], failures: int = 0) -> dict[str, Any]:
    """Each run has its job's settings and its result. After `failures` there are no aggregates, which would flatter."""
    games = {}
    for game in dict.fromkeys(run["game"] for run in runs):
        own = [run for run in runs if run["game"] == game]
        scores = [run["score"]["mean"] for run in own]
        games[game] = {
            "seeds": [run["seed"] for run in own],
            "scores": scores,
            "normalized": [human_normalized(game, score) for score in scores],
            "cpu_minutes": [run["cpu_minutes"] for run in own],
            "has_player": [run["has_player"] for run in own],
            "health": [run["score"]["health"] for run in own],
        }
    untuned = [game for game in games if game not in TUNING_GAMES]
    groups = {"all": list(games), **({"untuned": untuned} if 0 < len(untuned) < len(games) else {})}
    aggregates = {
        name: {"games": len(own), **aggregate(np.array([games[game]["normalized"] for game in own]))}
        for name, own in groups.items()
        if not failures
    }
    return {"steps": runs[0]["steps"], "episodes": runs[0]["episodes"], "games": games, "aggregates": aggregates}


def summary_tables(summary: Mapping[str, Any]) -> str:
    games = summary["games"]
    rows = (
        [
            game + " (tuning)" * (game in TUNING_GAMES),
            *(f"{score:,.1f}" for score in (*RANDOM_AND_HUMAN[game], np.mean(own["scores"]))),
            " / ".join(map(_marked, own["scores"], own["has_player"], own["health"])),
            float(np.mean(own["normalized"])),
            f"{np.mean(own['cpu_minutes']):.1f}",
        ]
        for game, own in games.items()
    )
    by_game = table(["Game", "Random", "Human", "Ours", "By seed", "Normalised", "CPU minutes"], rows)
    minutes = np.mean([minutes for own in games.values() for minutes in own["cpu_minutes"]])
    ours = [
        [
            f"Ours, {own['games']} {'games' if name == 'all' else 'games on which the learner was not tuned'}",
            *(_with_interval(own[statistic]) for statistic in ("mean", "median", "iqm")),
            f"{minutes:.1f} CPU minutes",
        ]
        for name, own in summary["aggregates"].items()
    ]
    overall = table(["Agent", "Mean", "Median", "IQM", "Compute a game"], [*ours, *PUBLISHED])
    notes = [f"Each run is scored on {summary['episodes']} episodes with ε = {EPSILON}; papers play 100."]
    if not all(all(own["has_player"]) for own in games.values()):
        notes.append("† No class was found to follow the actions, so the agent had no player.")
    if any(min(own["health"]) < LOW for own in games.values()):
        notes.append(f"‡ Perception's mean health was under {LOW}: play showed much that the detector had not seen.")
    if not ours:
        notes.append("Ours has no row until every run has finished.")
    if len(games) < len(RANDOM_AND_HUMAN) or summary["steps"] != _STEPS:
        notes.append(
            f"The published rows are over all {len(RANDOM_AND_HUMAN)} games and {_STEPS:,} steps, unlike ours."
        )
    return "\n\n".join([by_game, overall, " ".join(notes)])


def _marked(score: float, has_player: bool, health: float) -> str:
    return f"{score:,.1f}{'†' * (not has_player)}{'‡' * (health < LOW)}"


def _with_interval(statistic: Mapping[str, Any]) -> str:
    interval = " ({:.2f} to {:.2f})".format(*statistic["ci95"]) if statistic["ci95"] else ""
    return f"{statistic['value']:.2f}{interval}"
