"""Writes the table and the contact sheet of docs/games.md from the shipped bundles, and records new games' schemas."""

import io
import json
import math
import re
import warnings
from collections import Counter
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import numpy as np
import tyro
from PIL import Image, ImageDraw, ImageFont

from ocperception import Detections, load_bundle, make_env
from ocperception.core.policy import Player
from ocperception.evaluation.detection.tables import weakest_class
from ocperception.evaluation.reports.tables import as_text
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED
from ocperception.formats.files import write_atomically
from ocperception.formats.store import shipped
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.bundle.grades import GOOD_MEAN, grade
from ocperception.perception.overlay import _color
from ocperception.training.classes.sightings import Sightings
from ocperception.training.pipeline.frames import Splits
from ocperception.training.pipeline.player_check import RECORD, check_player
from ocperception.training.shipping.game_list import ATARI_100K

ROOT = Path(__file__).parents[1]
START, END = "<!-- benchmarks/shipped_games.py writes from here -->", "<!-- to here -->"
HEADER = (
    "Game",
    "Grade",
    "Class F-score",
    "Classes scored",
    "Weakest class",
    "Without repairs",
    "Listed apart",
    "Flickers",
    "Atari-100k",
    "Player without RAM",
    "CPU minutes",
)
SCALE, COLUMNS, TILE, TITLE = 2, 7, (320, 420), 24
FIRST_STEP, LAST_STEP = 60, 400
MAX_SHEET_BYTES = 600_000


def player_verdict(bundle: Bundle, data: Path | None) -> str:
    check = bundle.provenance.get(RECORD)
    if check is None and data is not None and (data / bundle.game).is_dir():
        splits = Splits.inside(data / bundle.game)
        check = check_player(bundle.network, Sightings.in_whole_frames(bundle.network, splits.train), splits, 0)
    return "" if check is None else "yes" if check["found"] else "no"


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"


def row(bundle: Bundle, player: str) -> list[str]:
    scores, minutes = bundle.scores, bundle.provenance.get("cpu_minutes")
    classes = bundle.schema.class_names
    apart = (f"{name} {score:.0f}" for name, score in scores.get("scenery_f_scores", {}).items())
    return [
        f"[{bundle.game}](../pretrained/{bundle.game}/MODEL_CARD.md){' ✓' * find_game(bundle.game).checked}",
        grade(scores) or "none",
        figure(scores.get("class_f_score")),
        f"{sum(name in scores['class_f_scores'] for name in classes)} of {len(classes)}",
        as_text(weakest_class(scores) or ""),
        figure(scores.get("unrepaired", {}).get("class_f_score")),
        as_text(", ".join(apart)),
        "yes" * bundle.spec.flickers,
        "yes" * (bundle.game in ATARI_100K),
        player,
        " + ".join(figure(minutes[stage]) or "?" for stage in ("collecting", "training")) if minutes else "",
    ]


def summary(bundles: list[Bundle], players: dict[str, str]) -> str:
    scores = {bundle.game: bundle.scores["class_f_score"] for bundle in bundles if grade(bundle.scores)}
    grades = Counter(grade(bundle.scores) for bundle in bundles)
    benchmark = [scores.get(game, 0) for game in ATARI_100K]
    verdicts = Counter(players.get(game, "") for game in ATARI_100K)
    return (
        f"- {sum(score >= GOOD_MEAN for score in scores.values())} of the {len(bundles)} games have a class F-score of "
        f"{GOOD_MEAN} or more. Good: {grades['good']}; fair: {grades['fair']}; weak: {grades['weak']}.\n"
        f"- The mean over Atari-100k's {len(ATARI_100K)} games is {sum(benchmark) / len(ATARI_100K):.1f}.\n"
        f"- Without RAM, the player is found and put first in {verdicts['yes']} of those {len(ATARI_100K)}. "
        f"Not found: {verdicts['no']}; not measured: {verdicts['']}."
    )


def write_table(page: Path, bundles: list[Bundle], data: Path | None) -> None:
    players = {bundle.game: player_verdict(bundle, data) for bundle in bundles}
    rows = [HEADER, ["---"] * len(HEADER), *(row(bundle, players[bundle.game]) for bundle in bundles)]
    lines = "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
    block = f"{START}\n\n{summary(bundles, players)}\n\n{lines}\n\n{END}"
    text, found = re.subn(f"{START}.*{END}", lambda _: block, page.read_text(encoding="utf-8"), flags=re.DOTALL)
    if not found:
        raise ValueError(f"{page} has no place for the table. Add the lines {START} and {END}")
    write_atomically(page, text.encode())


def telling_moment(game: str) -> tuple[np.ndarray, Detections]:
    """The first step of random play that shows the most classes."""
    moments = []
    with warnings.catch_warnings(action="ignore"), closing(make_env(game)) as env:
        player = Player(None, int(env.action_space.n), HELD_OUT_SEED)
        env.reset(seed=HELD_OUT_SEED)
        for _ in range(LAST_STEP):
            *_, terminated, truncated, info = env.step(player.act(None))
            moments.append((env.frame.copy(), info["objects"]))
            if terminated or truncated:
                env.reset()
    return max(moments[FIRST_STEP:], key=lambda moment: len(set(moment[1].labels.tolist())))


def tile(bundle: Bundle) -> Image.Image:
    """Each object has a box in its class's colour, and the first of each class its name."""
    frame, objects = telling_moment(bundle.game)
    picture = Image.fromarray(frame.repeat(SCALE, axis=0).repeat(SCALE, axis=1))
    canvas, font = ImageDraw.Draw(picture), ImageFont.load_default(13)
    canvas.fontmode = "1"  # Smoothing would take colours from the palette.
    labelled = list(zip(objects.labels.tolist(), (objects.boxes * SCALE).round().tolist(), strict=True))
    colors = {name: _color(index) for index, name in enumerate(bundle.schema.class_names)}
    for name, (left, top, right, bottom) in labelled:
        canvas.rectangle((left - 2, top - 2, right + 1, bottom + 1), outline=colors[name])
    for name, (left, top, _, _) in dict(reversed(labelled)).items():
        length = canvas.textlength(name, font=font)
        x, y = max(0, min(left - 2, picture.width - length - 3)), max(0, top - 17)
        canvas.rectangle((x, y, x + length + 2, y + 14), fill=colors[name])
        canvas.text((x + 1, y - 1), name, fill="black", font=font)
    whole = Image.new("RGB", (TILE[0] + 4, TILE[1] + TITLE), "white")
    whole.paste(picture.crop((0, max(0, picture.height - TILE[1] - 30), TILE[0], picture.height)), (2, TITLE))
    title = ImageDraw.Draw(whole)
    title.fontmode = "1"
    title.text((2, 2), f"{bundle.game}: {grade(bundle.scores) or 'no grade'}", "black", ImageFont.load_default(17))
    return whole


def write_sheet(path: Path, bundles: list[Bundle]) -> None:
    tiles = [tile(bundle) for bundle in bundles]
    width, height = tiles[0].size
    sheet = Image.new("RGB", (width * min(COLUMNS, len(tiles)), height * math.ceil(len(tiles) / COLUMNS)), "white")
    for index, own in enumerate(tiles):
        sheet.paste(own, (index % COLUMNS * width, index // COLUMNS * height))
    stored = io.BytesIO()
    sheet.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(stored, "png", optimize=True)
    if stored.tell() > MAX_SHEET_BYTES:
        raise ValueError(f"The sheet has {stored.tell():,} bytes, over {MAX_SHEET_BYTES:,}. Lower SCALE and TILE.")
    write_atomically(path, stored.getvalue())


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


def main(data: Path | None = None, root: Path = ROOT) -> None:
    """
    Args:
        data: Has a data set in GAME for bundles that do not record whether their player is found without RAM.
        root: The clone whose files are written.
    """
    bundles = [load_bundle(folder, device="cpu") for folder in shipped("bundle").values()]
    record_schemas(root / "tests/fixtures/shipped-schemas.json", bundles)
    write_table(root / "docs/games.md", bundles, data)
    write_sheet(root / "docs/games.png", bundles)


if __name__ == "__main__":
    tyro.cli(main)
