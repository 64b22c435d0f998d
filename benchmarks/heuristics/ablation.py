"""What the two ablations share: the frames, the switches, and a table that survives an interruption."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from ocperception.data import Stacks, collect_dataset
from ocperception.evaluation.reports.tables import table
from ocperception.formats.files import write_json

GAMES = (
    "Amidar BankHeist Boxing Breakout CrazyClimber Freeway Frostbite Jamesbond Kangaroo Krull MsPacman Pong Qbert "
    "Riverraid Seaquest SpaceInvaders"
)
_SEARCH_STEPS = {"Frostbite": 50_000}
"""Its door and its narrow floes come late."""
WHOLE = "Nothing"
Scores = dict[str, Any]


class Heuristic(NamedTuple):
    switch: AbstractContextManager[Any]
    """Takes it away."""
    games: str = GAMES


def replaced(target: str, value: Any) -> AbstractContextManager[Any]:
    return patch(f"ocperception.{target}", value)


def nothing(*_: Any) -> None:
    pass


class Frames(Stacks):
    """A game's labelled frames, which stay in memory once they are read. They are collected on first use."""

    def __init__(self, folder: Path, game: str) -> None:
        if not (folder / game).exists():
            collect_dataset(game, folder / game, {"train": 640}, search_steps=_SEARCH_STEPS.get(game, 8000))
        super().__init__(folder / game, "train")
        self._read = cache(super().__getitem__)

    def __getitem__(self, index: int) -> np.ndarray:
        return self._read(int(index))


def ablate(
    file: Path,
    heuristics: Mapping[str, Heuristic],
    games: Iterable[str],
    examiner: Callable[[str], Callable[[str], Scores]],
) -> dict[str, dict[str, Scores]]:
    """By heuristic and game, the scores without it. Those that `file` already holds are not measured again."""
    results = json.loads(file.read_text()) if file.exists() else {}
    everything = {WHOLE: Heuristic(nullcontext())} | dict(heuristics)
    for game in games:
        due = [name for name, own in everything.items() if game in own.games.split()]
        if due := [name for name in due if game not in results.get(name, {})]:
            examine = examiner(game)
        for name in due:
            with everything[name].switch:
                results.setdefault(name, {})[game] = examine(name)
            write_json(file, results)
    return results


def changes_table(results: dict[str, dict[str, Scores]], score: str) -> str:
    """How `score` changes without each heuristic."""
    whole, rows = {game: own[score] for game, own in results[WHOLE].items()}, []
    for name, games in results.items():
        if name != WHOLE and all(score in own for own in games.values()):
            changes = {game: own[score] - whole[game] for game, own in games.items()}
            large = [
                f"{game} {own:+.1f}" for game, own in sorted(changes.items(), key=lambda own: own[1]) if abs(own) >= 1
            ]
            rows.append([name, len(changes), f"{np.mean(list(changes.values())):+.1f}", ", ".join(large)])
    heading = f"{score}: {np.mean(list(whole.values())):.1f} over {len(whole)} games with every heuristic\n\n"
    return heading + table(["Without", "Games", "Mean change", "Changes of 1 or more"], rows) + "\n"
