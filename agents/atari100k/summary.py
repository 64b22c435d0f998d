"""A grid's results, as values and as tables beside the published ones."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ocperception.agents.atari100k.aggregates import STATISTICS, aggregate
from ocperception.agents.atari100k.references import BASELINES, DEBUGGED_GAMES, OUTSIDE_GAMES, PUBLISHED, TUNING_GAMES
from ocperception.agents.learning.scoring import EPSILON
from ocperception.evaluation.reports.tables import table
from ocperception.games.atari57 import human_normalized
from ocperception.games.atari100k import RANDOM_AND_HUMAN
from ocperception.perception.health.signal import LOW

_STEPS = 100_000
_GROUPS = {
    "all": "games",
    "tuned": "tuning games",
    "untuned": "other games",
    "untouched": "games, neither tuning nor debugged",
    "outside": "games outside Atari-100k",
}
_MARKS = {"tuning": TUNING_GAMES, "debugged": DEBUGGED_GAMES, "outside": OUTSIDE_GAMES}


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
    untuned = [game for game in games if game in RANDOM_AND_HUMAN and game not in TUNING_GAMES]
    untouched = [game for game in untuned if game not in DEBUGGED_GAMES]
    groups = {
        "all": [game for game in games if game in RANDOM_AND_HUMAN],
        "tuned": [game for game in games if game in TUNING_GAMES],
        "untuned": untuned,
        "untouched": untouched if untouched != untuned else [],
        "outside": list(OUTSIDE_GAMES) if games.keys() >= set(OUTSIDE_GAMES) else [],
    }
    groups = {name: own for name, own in groups.items() if own and (name == "all" or own != groups["all"])}
    aggregates = {
        name: {"games": len(own), **aggregate(np.array([games[game]["normalized"] for game in own]))}
        for name, own in groups.items()
        if not failures and len({len(games[game]["seeds"]) for game in own}) == 1
    }
    for name, found in aggregates.items():
        found["cpu_minutes"] = float(np.mean([games[game]["cpu_minutes"] for game in groups[name]]))
    begun = {*groups, *["outside"] * any(game in OUTSIDE_GAMES for game in games)}
    sizes = {name: runs[0][name] for name in ("steps", "episodes")}
    return sizes | {"games": games, "aggregates": aggregates, "unfinished": sorted(begun - aggregates.keys())}


def summary_tables(summary: Mapping[str, Any]) -> str:
    games = summary["games"]
    rows = (
        [
            game + "".join(f" ({mark})" for mark, marked in _MARKS.items() if game in marked),
            *(f"{score:,.1f}" for score in (*BASELINES[game], np.mean(own["scores"]))),
            " / ".join(map(_marked, own["scores"], own["has_player"], own["health"])),
            float(np.mean(own["normalized"])),
            f"{np.mean(own['cpu_minutes']):.1f}",
        ]
        for game, own in games.items()
    )
    by_game = table(["Game", "Random", "Human", "Ours", "By seed", "Normalised", "CPU minutes"], rows)
    ours = [
        [
            f"Ours, {own['games']} {_GROUPS[name]}",
            *(_with_interval(own[statistic]) for statistic in STATISTICS),
            f"{own['cpu_minutes']:.1f} CPU minutes",
        ]
        for name, own in summary["aggregates"].items()
    ]
    published = ([*own[:-1], "", own.compute] for own in PUBLISHED)
    overall = table(["Agent", "Mean", "Median", "IQM", "Optimality gap", "Compute a game"], [*ours, *published])
    notes = [f"Each run is scored on {summary['episodes']} episodes with ε = {EPSILON}; papers play 100."]
    if below := [game for game, own in games.items() if np.mean(own["normalized"]) < 0]:
        notes.append(f"Below random play: {', '.join(below)}.")
    if not all(all(own["has_player"]) for own in games.values()):
        notes.append("† No player was found, so objects were seen from the middle of the frame.")
    if any(min(own["health"]) < LOW for own in games.values()):
        notes.append(f"‡ Perception's mean health was under {LOW}: play showed much that the detector had not seen.")
    if summary["unfinished"]:
        notes.append("A set of games has no row until all its runs have finished.")
    if not games.keys() >= RANDOM_AND_HUMAN.keys() or summary["steps"] != _STEPS:
        notes.append(
            f"The published rows are over all {len(RANDOM_AND_HUMAN)} games and {_STEPS:,} steps, unlike ours."
        )
    return "\n\n".join([by_game, overall, " ".join(notes)])


def _marked(score: float, has_player: bool, health: float) -> str:
    return f"{score:,.1f}{'†' * (not has_player)}{'‡' * (health < LOW)}"


def _with_interval(statistic: Mapping[str, Any]) -> str:
    interval = " ({:.2f} to {:.2f})".format(*statistic["ci95"]) if statistic["ci95"] else ""
    return f"{statistic['value']:.2f}{interval}"
