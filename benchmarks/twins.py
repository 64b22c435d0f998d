"""The table of docs/results/twins.md: how often RAM and pixels put the same object in the same slot.

python benchmarks/twins.py --out runs/twins
"""

import itertools
import json
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import tyro

from ocperception import RAMObjectWrapper, make_env
from ocperception.cli.options import agent_option
from ocperception.core.schema import SlotOrder
from ocperception.envs.wrappers.twin_choice import has_twin
from ocperception.evaluation.reports.tables import table
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED
from ocperception.evaluation.twins import compare_twins
from ocperception.formats.files import write_atomically
from ocperception.formats.store import shipped

SHARES = {
    "Same slot": ("same", "seen"),
    "Of slots that both fill": ("same", "filled"),
    "Seen by both": ("seen", "objects"),
    "Slot changes": ("changed", "objects"),
}


def play(game: str, steps: int, slot_order: SlotOrder) -> list[Counter[str]]:
    """Episodes of a checked game's agent, or else of random play: at least three, with `steps` steps in all."""
    pixels, agent = make_env(game, classes="ram", slot_order=slot_order), agent_option("auto", game)
    ram, episodes = RAMObjectWrapper(pixels.env, slot_order=slot_order), []
    for seed in itertools.count(HELD_OUT_SEED):
        if (left := steps - sum(episode["steps"] for episode in episodes)) <= 0:
            break
        episodes.append(compare_twins(pixels, ram, agent, seed, min(left, steps // 3)))
    return episodes


def shares(counts: Counter[str]) -> list[float]:
    return [100 * counts[part] / counts[whole] if counts[whole] else np.nan for part, whole in SHARES.values()]


def row(name: str, values: list[float], episodes: list[Counter[str]]) -> list[object]:
    same = [shares(episode)[0] for episode in episodes]
    return [name, *(f"{value:.1f}" for value in values), len(episodes), f"{np.nanmin(same):.0f}-{np.nanmax(same):.0f}"]


def main(out: Path, games: tuple[str, ...] = (), steps: int = 2400, slot_order: SlotOrder = "position") -> None:
    """
    Args:
        out: Keeps each game's counts, so that a run can be resumed.
        games: By default, all shipped games that have a RAM twin.
        steps: For each game.
        slot_order: That of both twins.
    """
    warnings.simplefilter("ignore", UserWarning)  # Those of weak and unchecked games.
    out.mkdir(parents=True, exist_ok=True)
    results = {}
    for game in games or [game for game in shipped("bundle") if has_twin(game, None)]:
        if not (path := out / f"{game}-{slot_order}-{steps}.json").exists():
            write_atomically(path, json.dumps(play(game, steps, slot_order)).encode())
        results[game] = list(map(Counter, json.loads(path.read_text(encoding="utf-8"))))
    each = {game: shares(sum(episodes, Counter())) for game, episodes in results.items()}
    episodes = list(itertools.chain(*results.values()))
    rows = [
        row("All objects together", shares(sum(episodes, Counter())), episodes),
        row("Mean of the games", np.mean(list(each.values()), axis=0), episodes),
        *(row(game, each[game], own) for game, own in results.items()),
    ]
    print(table(["Game", *SHARES, "Episodes", "Same slot, by episode"], rows))


if __name__ == "__main__":
    tyro.cli(main)
