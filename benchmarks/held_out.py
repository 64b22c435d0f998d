"""Scores the recipe in eight games that it was not developed on, and writes their table in docs/results/games.md."""

import json
import re
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

import tyro

from ocperception.evaluation.layers.emulator.build import build
from ocperception.evaluation.layers.scoring import score_play
from ocperception.formats.files import write_atomically
from ocperception.perception.bundle.grades import FAIR_CLASS, kinds_under
from ocperception.training.classes.editing import edit_classes

TABLES, PAGE = Path(__file__).with_suffix(""), Path(__file__).parents[1] / "docs/results/games.md"
START, END = "<!-- benchmarks/held_out.py writes from here -->", "<!-- to the end of the held-out games -->"
HEADER = ("Game", "Found", "Real", "The vector lacks", "Found, without a table", "Real, without a table")


def scores(bundle: Path, table: Path) -> list[dict[str, Any]]:
    """With the class table, and without it. They are kept beside the bundle."""
    if not (kept := bundle / "held-out.json").exists():
        with tempfile.TemporaryDirectory() as named:
            edit_classes(bundle, table, out=named)
            both = [score_play(own, device="cpu").scores for own in (named, bundle)]
        write_atomically(kept, json.dumps(both).encode())
    return json.loads(kept.read_text(encoding="utf-8"))


def main(runs: Path, /) -> None:
    """
    Args:
        runs: The folder in which `ocperception train-games` has trained the games of benchmarks/held_out.
    """
    build()
    games = {table.stem: scores(runs / table.stem, table) for table in sorted(TABLES.glob("*.csv"))}
    figures = {
        game: [own["layers"][name] or 0 for own in both for name in ("found", "real")] for game, both in games.items()
    }
    figures["Mean"] = [mean(column) for column in zip(*figures.values(), strict=True)]
    rows = [HEADER, ["---"] * len(HEADER)]
    for game, own in figures.items():
        found, real, *untouched = (f"{value:.1f}" for value in own)
        margin = f" ±{games[game][0]['layers']['margin']}" if game in games else ""
        lacks = ", ".join(kinds_under(games[game][0], FAIR_CLASS)) if game in games else ""
        rows.append([game, found + margin, real, lacks, *untouched])
    lines = "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
    text = PAGE.read_text(encoding="utf-8")
    block = f"{START}\n\n{lines}\n\n{END}"
    write_atomically(PAGE, re.sub(f"{START}.*{END}", lambda _: block, text, flags=re.DOTALL).encode())


if __name__ == "__main__":
    tyro.cli(main)
