"""A contact sheet of a game's sprites, from which its kinds are sorted, and on which they are checked."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ocperception.evaluation.layers.frame import LayeredFrame
from ocperception.evaluation.layers.plays import Moment
from ocperception.evaluation.layers.truth.kinds import ROLES, Kind, Kinds
from ocperception.evaluation.layers.truth.objects import playfield_objects
from ocperception.evaluation.layers.truth.sprites import Sprite, sprites_of

_LAYER_COLORS = {"P0": "red", "P1": "cyan", "M0": "orange", "M1": "lime", "BL": "magenta", "PF": "white"}
_ROLE_COLORS = dict(zip(ROLES, ("lime", "cyan", "magenta", "gray"), strict=True))
_COLUMNS, _MOST_GROUPS, _TILE, _CROP = 8, 56, (176, 108), 54
_FRAMES, _RULER = 4, 28
_MOST_COLORS = 8
"""Sprites that are alike but for more colours than this make one group."""
_SIZES = (4, 9, 20)


class _Seen(NamedTuple):
    sprite: Sprite
    frame: LayeredFrame


def contact_sheet(moments: Iterable[Moment], kinds: Kinds) -> Image.Image:
    """Whole frames above, and below them a tile for each group of like sprites, with the facts that rules can use.

    Boxes have their layer's colour until the game has rules, and then their role's.
    """
    frames: list[list[_Seen]] = []
    for index, moment in enumerate(own for own in moments if own.is_sample):
        drawn = moment.step.frames
        seen = [_Seen(piece, drawn[-1]) for piece in playfield_objects(drawn, kinds, moment.changed)]
        seen += [_Seen(sprite, frame) for frame in drawn[index % 2 * 2 :][:2] for sprite in sprites_of(frame)]
        frames += [seen] if (seen := [own for own in seen if own.sprite.is_plain_to_see]) else []
    groups = _groups([own for seen in frames for own in seen], kinds)
    shown = [frames[len(frames) * (2 * part + 1) // (2 * _FRAMES)] for part in range(_FRAMES)] if frames else []
    pictures = [_whole_frame(seen, kinds) for seen in shown]
    top = max((picture.height for picture in pictures), default=0) + 4
    sheet = Image.new("RGB", (_COLUMNS * _TILE[0], top + -(-len(groups) // _COLUMNS) * _TILE[1]), "#222")
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index * sheet.width // _FRAMES, 0))
    for index, (kind, group) in enumerate(groups):
        sheet.paste(_tile(kind, group, kinds), (index % _COLUMNS * _TILE[0], top + index // _COLUMNS * _TILE[1]))
    return sheet


def _groups(seen: list[_Seen], kinds: Kinds) -> list[tuple[Kind, list[_Seen]]]:
    alike: defaultdict[tuple[Kind, str, tuple[int, ...]], list[_Seen]] = defaultdict(list)
    for own in seen:
        (x0, y0, x1, y1), kind = own.sprite.box, kinds(own.sprite)
        size = tuple(sum(length >= edge for edge in _SIZES) for length in (x1 - x0, y1 - y0))
        alike[kind, own.sprite.layer, size if kind.role == "play" else ()].append(own)
    groups = []
    for (kind, layer, _), group in sorted(alike.items(), key=lambda entry: entry[0]):
        colors = sorted({own.sprite.color for own in group})
        if len(colors) > _MOST_COLORS or layer == "PF" or kind.role != "play":
            groups.append((kind, group))
        else:
            groups += [(kind, [own for own in group if own.sprite.color == color]) for color in colors]
    groups = [(kind, group) for kind, group in groups if len(group) > 2]
    commonest = sorted(range(len(groups)), key=lambda index: -len(groups[index][1]))[:_MOST_GROUPS]
    return [groups[index] for index in sorted(commonest)]


def _color(sprite: Sprite, kinds: Kinds) -> str:
    return _ROLE_COLORS[kinds(sprite).role] if kinds else _LAYER_COLORS[sprite.layer]


def _whole_frame(seen: list[_Seen], kinds: Kinds) -> Image.Image:
    rgb = seen[-1].frame.rgb().repeat(2, axis=0).repeat(2, axis=1)
    picture = Image.fromarray(np.pad(rgb, ((0, 0), (0, _RULER), (0, 0))))
    canvas = ImageDraw.Draw(picture)
    for sprite, frame in seen:
        if frame is seen[-1].frame or sprite.layer == "PF":
            canvas.rectangle((2 * np.array(sprite.box) + [-1, -1, 0, 0]).tolist(), outline=_color(sprite, kinds))
    for row in range(10, len(rgb) // 2, 10):
        canvas.text((rgb.shape[1], 2 * row), f"-{row}", "white", ImageFont.load_default(11), anchor="lm")
    return picture


def _tile(kind: Kind, group: list[_Seen], kinds: Kinds) -> Image.Image:
    """The highest, a middle and the lowest of a group."""
    tile, ranked = Image.new("RGB", _TILE, "#222"), sorted(group, key=lambda own: own.sprite.box[1])
    for index, own in enumerate((ranked[0], ranked[len(ranked) // 2], ranked[-1])):
        tile.paste(_crop(own), (index * (_CROP + 1), 0))
    boxes, sprite = np.array([own.sprite.box for own in group]), group[0].sprite
    widths, heights = (f"{own.min()}-{own.max()}" for own in (boxes[:, 2:] - boxes[:, :2]).T)
    colors = ",".join(f"{color:02x}" for color, _ in Counter(own.sprite.color for own in group).most_common(5))
    lines = [
        f"{sprite.layer} n={len(group)} {kind.name if kinds else ''}",
        f"w {widths} h {heights} x {boxes[:, 0].min()}-{boxes[:, 2].max() - 1}",
        f"rows {_runs(boxes)}",
        f"colors {colors}",
    ]
    canvas = ImageDraw.Draw(tile)
    for index, line in enumerate(lines):
        color = "white" if index else _color(sprite, kinds)
        canvas.text((0, _CROP + 13 * index), line, color, ImageFont.load_default(12))
    return tile


def _crop(seen: _Seen) -> Image.Image:
    x0, y0, x1, y1 = seen.sprite.box
    side = max(_CROP // 2, x1 - x0 + 4, y1 - y0 + 4)
    left, top, zoom = (x0 + x1 - side) // 2, (y0 + y1 - side) // 2, _CROP / side
    crop = Image.fromarray(seen.frame.rgb()).crop((left, top, left + side, top + side))
    crop = crop.resize((_CROP, _CROP), Image.Resampling.NEAREST)
    corners = zoom * np.array([x0 - left, y0 - top, x1 - left, y1 - top]) + [-2, -2, 1, 1]
    ImageDraw.Draw(crop).rectangle(corners.tolist(), outline="red")
    return crop


def _runs(boxes: np.ndarray) -> str:
    """The rows that the boxes cover, such as "4-12 40-180"."""
    covered = np.zeros(boxes[:, 3].max() + 2, int)
    for top, bottom in set(map(tuple, boxes[:, 1::2].tolist())):
        covered[top + 1 : bottom + 1] = 1
    runs = np.flatnonzero(np.diff(covered)).reshape(-1, 2).tolist()
    runs = runs if len(runs) <= 3 else [runs[0], [runs[1][0], runs[-2][1]], runs[-1]]
    return " ".join(f"{first}-{end - 1}" for first, end in runs)
