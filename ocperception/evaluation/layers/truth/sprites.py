"""Cuts a frame's layers into connected pieces."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ocperception.evaluation.layers.frame import LAYERS, P0, P1, PF, SPRITE_LAYERS, WIDTH, LayeredFrame

_GAP = 3
"""The most empty rows inside one sprite."""
_HUE_AND_BRIGHTNESS = 0xFE
"""The last bit of a palette index only turns a PAL game grey."""
_DIAGONALS_TOO = np.ones((3, 3), bool)


class Sprite(NamedTuple):
    """A connected piece of one layer in one frame. A piece of the playfield is held in the same way."""

    layer: str
    box: tuple[int, int, int, int]
    """Around all that is lit, seen or not."""
    color: int
    """The commonest palette index."""
    size: int
    """The count of lit pixels."""
    visible: np.ndarray
    """The flat places of those that are on top, in another colour than what is behind them."""

    @property
    def is_plain_to_see(self) -> bool:
        return 3 * len(self.visible) >= self.size


def sprites_of(frame: LayeredFrame) -> list[Sprite]:
    """Those of the players, the missiles and the ball."""
    areas, sprites = frame.layers | frame.copies, []
    in_rows = np.bitwise_or.reduce(frame.layers, axis=1)
    for layer, bit in LAYERS.items():
        if bit != PF and len(rows := np.flatnonzero(in_rows & bit)):
            area = areas[rows[0] : rows[-1] + 1] & bit > 0
            (_bridge_copies if bit & (P0 | P1) else _widen)(area)
            sprites += _pieces(frame, layer, area, rows[0], behind=SPRITE_LAYERS)
    return [part for sprite in sprites for part in _without_camouflage(frame, sprite)]


def _without_camouflage(frame: LayeredFrame, sprite: Sprite) -> list[Sprite]:
    """A game may leave a layer on all down the screen, and draw with it by colouring a few rows."""
    if sprite.is_plain_to_see or 2 * (sprite.box[3] - sprite.box[1]) < len(frame.shown):
        return [sprite]
    seen = np.zeros(frame.shown.shape, bool)
    seen.flat[sprite.visible] = True
    return _pieces(frame, sprite.layer, seen, 0, behind=SPRITE_LAYERS)


def _bridge_copies(area: np.ndarray) -> None:
    """Joins the rows of a player that begin in the same column. Another column means that the player was used anew."""
    edges = area.copy()
    edges[:, 1:] &= ~area[:, :-1]
    for distance in range(2, _GAP + 2):
        aligned = edges[:-distance] & edges[distance:]
        for row in range(1, distance):
            area[row : row + len(aligned)] |= aligned


def _widen(area: np.ndarray) -> None:
    """A game shapes a missile or the ball by shifting it from row to row, which leaves gaps both ways."""
    for _ in range(_GAP):
        area[1:] |= area[:-1]
        area[:, 1:] |= area[:, :-1]


def playfield_of(frames: Sequence[LayeredFrame]) -> list[Sprite]:
    """The pieces of the last frame's playfield, with what only the frame before has, since a playfield can flicker."""
    earlier, last = frames[-2:]
    if (lacking := earlier.mask("PF") & ~last.mask("PF")).any():
        planes = (np.where(lacking, *pair) for pair in zip(_planes(earlier), _planes(last), strict=True))
        last = LayeredFrame(last.palette, *planes)
    return _pieces(last, "PF", last.mask("PF") & _stands_out(last), 0, behind=SPRITE_LAYERS | PF)


def _planes(frame: LayeredFrame) -> tuple[np.ndarray, ...]:
    return frame.shown, frame.layers, frame.copies, frame.colors


def _stands_out(frame: LayeredFrame) -> np.ndarray:
    """Where the playfield has another colour than the background. Elsewhere it would join what looks apart."""
    colors = frame.colors_from_layers(slice(frame.shown.size), without=SPRITE_LAYERS).reshape(frame.shown.shape)
    return colors != frame.colors.astype(np.uint8)


def _pieces(frame: LayeredFrame, layer: str, area: np.ndarray, top: int, behind: int) -> list[Sprite]:
    bit = LAYERS[layer]
    places = np.flatnonzero(area & (frame.layers[top : top + len(area)] & bit > 0))
    if not len(places):
        return []
    owners = ndimage.label(area, _DIAGONALS_TOO)[0].ravel()[places]
    order = np.argsort(owners, kind="stable")
    places, owners = places[order] + top * WIDTH, owners[order]
    starts = np.flatnonzero(np.diff(owners, prepend=0))
    points = np.column_stack([places % WIDTH, places // WIDTH])
    boxes = np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts) + 1])
    colors = frame.colors_from_layers(places, without=(SPRITE_LAYERS | PF) - bit)
    visible = (frame.top_layers(places) == bit) & (colors != frame.colors_from_layers(places, without=behind))
    colors &= _HUE_AND_BRIGHTNESS
    sprites = []
    for box, start, end in zip(boxes.tolist(), starts.tolist(), [*starts[1:].tolist(), len(places)], strict=True):
        color = int(np.bincount(colors[start:end]).argmax())
        sprites.append(Sprite(layer, tuple(box), color, end - start, places[start:end][visible[start:end]]))
    return sprites
