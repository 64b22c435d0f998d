"""Grades the shipped bundles, writes the table of docs/results/games.md, and records new games' schemas."""

import json
import re
from collections import Counter
from dataclasses import astuple
from pathlib import Path
from statistics import mean, median
from typing import Any

import tyro

from ocperception import load_bundle
from ocperception.cli import run_command
from ocperception.evaluation.layers.emulator.build import build
from ocperception.evaluation.reports.tables import as_text
from ocperception.formats.files import write_atomically
from ocperception.formats.store import shipped
from ocperception.games.atari57 import ATARI_57
from ocperception.games.atari100k import RANDOM_AND_HUMAN
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.bundle.grades import (
    FAIR_CLASS,
    FAIR_LAYERS,
    GOOD_MEAN,
    faults,
    grade,
    kinds_under,
    read_scores,
)
from ocperception.training.pipeline.card import write_card

ROOT = Path(__file__).parents[1]
START, END = "<!-- benchmarks/shipped_games.py writes from here -->", "<!-- to here -->"
HEADER = ("Game", "Grade", "Found", "Real", "Tightness", "Playfield", "All sprites", "Route", "Names", "The vector")


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"


def row(scores: dict[str, Any]) -> list[str]:
    game, layers = scores["game"], scores["layers"]
    return [
        f"[{game}](../../pretrained/{game}/MODEL_CARD.md)",
        str(grade(scores)),
        f"{figure(layers['found'])} ±{figure(layers['margin'])}",
        *(figure(layers[name]) for name in ("real", "tightness", "playfield", "all_found")),
        figure(layers["parts"]["route"]["found"]),
        figure(scores.get("class_f_score")),
        as_text(faults(scores)),
    ]


def summary(games: dict[str, dict[str, Any]]) -> str:
    def means(chosen: list[dict[str, Any]]) -> str:
        found, real = ([own["layers"][name] for own in chosen] for name in ("found", "real"))
        return f"{mean(found):.1f}% found (median {median(found):.1f}) and {mean(real):.1f}% real"

    every = list(games.values())
    grades = Counter(map(grade, every))
    lows = [min(games[game]["layers"]["found"], games[game]["layers"]["real"]) for game in ATARI_57]
    reach, under = sum(low >= GOOD_MEAN for low in lows), sum(low < FAIR_LAYERS for low in lows)
    lacking = sum(bool(kinds_under(own, FAIR_CLASS)) for own in every)
    plays = {name: mean(own["layers"]["parts"][name]["found"] for own in every) for name in ("random", "route")}
    episodes = sum(play["episodes"] for own in every for play in own["plays"].values())
    return f"""\
- Over the {len(ATARI_57)} games of Atari-57, the objects of play are {means([games[game] for game in ATARI_57])}. \
{reach} games reach {GOOD_MEAN}% on both, and {under} are under {FAIR_LAYERS}% on one.
- Over all {len(every)} shipped games: {means(every)}.
- Good: {grades["good"]}; fair: {grades["fair"]}; weak: {grades["weak"]}. In {lacking} games the vector lacks a kind.
- Over the {len(RANDOM_AND_HUMAN)} games of Atari-100k: {means([games[game] for game in RANDOM_AND_HUMAN])}.
- In random play {plays["random"]:.1f}% are found, and along the routes {plays["route"]:.1f}%. \
There are {episodes} episodes in all.
- Of all sprites, displays and decoration too, {mean(own["layers"]["all_found"] for own in every):.1f}% are found. \
Names score {mean(own["class_f_score"] for own in every if "class_f_score" in own):.1f}, where RAM has any."""


def write_table(page: Path, games: dict[str, dict[str, Any]]) -> None:
    rows = [HEADER, ["---"] * len(HEADER), *map(row, games.values())]
    lines = "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
    block = f"{START}\n\n{summary(games)}\n\n{lines}\n\n{END}"
    text, found = re.subn(f"{START}.*{END}", lambda _: block, page.read_text(encoding="utf-8"), flags=re.DOTALL)
    if not found:
        raise ValueError(f"{page} has no place for the table. Add the lines {START} and {END}")
    write_atomically(page, text.encode())


def record_schemas(path: Path, bundles: list[Bundle]) -> None:
    """A recorded schema is never changed, since agents depend on it."""
    known = json.loads(path.read_text(encoding="utf-8"))
    for bundle in bundles:
        classes, optional = (
            [astuple(kind)[:3] for kind in own] for own in (bundle.schema.classes, bundle.spec.optional)
        )
        known.setdefault(
            bundle.game, {"frame_size": bundle.schema.frame_size, "classes": classes, "optional": optional}
        )
    lines = ",\n".join(f"  {json.dumps(game)}: {json.dumps(schema)}" for game, schema in sorted(known.items()))
    write_atomically(path, f"{{\n{lines}\n}}\n".encode())


def main(games: tuple[str, ...] = (), everything: bool = False) -> None:
    """Scores the games whose stored scores are missing or stale, so a run that was stopped goes on where it was.

    Args:
        games: Score these again too.
        everything: Score all again, as a change to the tracker or the scoring calls for.
    """
    build()
    bundles = {folder: load_bundle(folder, device="cpu") for folder in shipped("bundle").values()}
    record_schemas(ROOT / "tests/fixtures/shipped-schemas.json", list(bundles.values()))
    scores = {}
    for folder, bundle in bundles.items():
        if everything or bundle.game in games or read_scores(folder) is None:
            picture = ROOT / "build/misses" / f"{bundle.game}.png"
            run_command(["evaluate", bundle.game, "--save", "--out", str(picture), "--overwrite", "--device", "cpu"])
        write_card(bundle, folder)
        scores[bundle.game] = read_scores(folder) or {}
    write_table(ROOT / "docs/results/games.md", scores)


if __name__ == "__main__":
    tyro.cli(main)
