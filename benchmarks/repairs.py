"""Draws OCAtari's boxes beside the repaired ones, for each class that the repairs change.

python benchmarks/repairs.py DATA
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tyro
from PIL import Image, ImageDraw

from ocperception import Detections
from ocperception.data import Labels, Stacks, collect_dataset
from ocperception.games import OCAtariGame, ocatari_games

CROP, ZOOM, CAPTION, GAP, COLUMNS = 36, 3, 14, 10, 6
STACKS = 300
SIDE = CROP * ZOOM
BEFORE, AFTER = "#ff2020", "#20ff20"

Boxes = set[tuple[float, ...]]


class Change(NamedTuple):
    frame: np.ndarray
    before: Boxes
    after: Boxes


def boxes_of(objects: Detections, name: str) -> Boxes:
    return set(map(tuple, objects.boxes[objects.labels == name].tolist()))


def changes(game: OCAtariGame, stacks: Stacks) -> dict[str, list[Change]]:
    """By class, the frames in which a repair removes a box, or gives one whose object is drawn."""
    raw_labels, labels, found = Labels(stacks, repaired=False), Labels(stacks), defaultdict(list)
    for index in range(0, len(stacks), -(-len(stacks) // STACKS)):
        stack = stacks[index]
        raw, repaired = raw_labels.read(index, -1, stack).objects, labels.read(index, -1, stack)
        for name in {*raw.labels.tolist(), *repaired.objects.labels.tolist()} - {*game.aliases}:
            before, after = boxes_of(raw, game.ocatari_name(name)), boxes_of(repaired.objects, name)
            if before != after and after - before <= boxes_of(repaired.visible, name):
                found[name].append(Change(stack[-1].copy(), before, after))
    return dict(sorted(found.items()))


def tile(caption: str, change: Change) -> Image.Image:
    x0, y0, x1, y1 = min(change.after - change.before or change.before - change.after)
    left, top = int(x0 + x1 - CROP) // 2, int(y0 + y1 - CROP) // 2
    picture = Image.new("RGB", (2 * SIDE + 2, SIDE + CAPTION), "white")
    ImageDraw.Draw(picture).text((0, 0), caption, "black")
    for side, (boxes, color) in enumerate(((change.before, BEFORE), (change.after, AFTER))):
        crop = Image.fromarray(change.frame).crop((left, top, left + CROP, top + CROP))
        crop = crop.resize((SIDE, SIDE), Image.Resampling.NEAREST)
        for box in boxes:
            corners = (np.array(box) - (left, top, left, top)) * ZOOM - (1, 1, 0, 0)
            ImageDraw.Draw(crop).rectangle(corners.tolist(), outline=color)
        picture.paste(crop, (side * (SIDE + 2), CAPTION))
    return picture


def tiles(game: OCAtariGame, data: Path) -> Iterator[Image.Image]:
    if not (data / game.name).exists():
        collect_dataset(game.name, data / game.name, {"train": STACKS}, search_steps=0, progress=False)
    for name, own in changes(game, Stacks(data / game.name, "train")).items():
        moved = [change for change in own if change.after - change.before] or own
        yield tile(f"{game.name}: {name}", moved[len(moved) // 2])  # An ordinary case, not the worst.


def main(data: Path, /, out: Path = Path("docs/reference/repairs.png")) -> None:
    """
    Args:
        data: A folder with a data set for each game, named after it. Missing ones are collected, by random play.
        out: The picture.
    """
    parts = [part for game in ocatari_games().values() if game.has_repairs for part in tiles(game, data)]
    width, height = parts[0].width + GAP, parts[0].height + GAP
    sheet = Image.new("RGB", (COLUMNS * width, -(-len(parts) // COLUMNS) * height), "white")
    for index, part in enumerate(parts):
        sheet.paste(part, (index % COLUMNS * width, index // COLUMNS * height))
    sheet.save(out, optimize=True)


if __name__ == "__main__":
    tyro.cli(main)
