"""Which RAM objects a frame shows. For evaluation only: it knows each class's colours, which no detector may."""

from typing import NamedTuple

import numpy as np

from ocperception.core.boxes import sizes
from ocperception.core.detections import Detections
from ocperception.core.games import GAMES
from ocperception.perception.kernel import kernel


class _Look(NamedTuple):
    colors: tuple[int, ...]
    """As 0xRRGGBB. Empty means any colour but the sky's."""
    share: float
    """How much of its box a sprite fills at least. Below that, the pixels are a neighbour's."""
    reach: tuple[int, int] = (0, 0)
    """How far in x and y to look around the box, for sprites that leave it within one emulator frame."""


_LEAST_SHARE = 0.1
_SKY = (30, 20)
"""Row and column of a pixel that always shows AirRaid's sky, whose colour changes with every other colour."""
_MAZES = (0xE46F6F, 0x656FE4, 0xAAAAAA, 0xD6D6D6, 0x6E9C42)

_LOOKS: dict[str, dict[str, _Look]] = {
    "AirRaid": {
        **dict.fromkeys(("Player", "Building", "Enemy25", "Enemy50", "Enemy75", "Enemy100"), _Look((), 0.1)),
        "Missile": _Look((), 0.5, reach=(0, 4)),
    },
    "Carnival": {
        "Player": _Look((0x429E82,), 0.1),
        "PlayerMissile": _Look((0xB7C25F,), 0.2),
        "Rabbit": _Look((0xC0C0C0,), 0.1),
        "Duck": _Look((0xBBBB35,), 0.1),
        "ExtraBullets": _Look((0xC0C0C0,), 0.1),
        "Owl": _Look((0xD65C5C,), 0.1),
        "Wheel": _Look((0x2D57B0, 0x1A661A, 0x7D30AD, 0xA26221), 0.1),
        "FlyingDuck": _Look((0xBBBB35,), 0.1),
    },
    "MsPacman": {
        "Player": _Look((0xD2A44A,), 0.05),
        # Four ghosts, then blue and white for edible ones.
        "Ghost": _Look((0xB47A30, 0x54B899, 0xC659B3, 0xC84848, 0x4272C2, 0xD6D6D6), 0.4),
        "Fruit": _Look((0xB83232, 0xC66C3A, 0xA2A22A, 0x6E9C42), 0.2),
        "PowerPill": _Look(_MAZES, 0.4),
        "Pill": _Look(_MAZES, 0.4),
    },
    "Riverraid": {
        "Player": _Look((0xE8E84A,), 0.05),
        "PlayerMissile": _Look((0xE8E84A,), 0.25, reach=(1, 0)),
        "FuelDepot": _Look((0xD65C5C, 0xD6D6D6), 0.1),
        "Tanker": _Look((0x000000, 0xA33915, 0x54A0C5), 0.1),
        "Helicopter": _Look((0xD2A44A, 0x004030, 0x000094), 0.1),
        "House": _Look((0x000000, 0xD6D6D6, 0x9ED065, 0x484800), 0.1),
        "Jet": _Look((0x7580F0, 0x75B5EF, 0x75CCEB), 0.1),
        "Bridge": _Look((0x69690F, 0x86861D, 0xBBBB35, 0x7C2C00), 0.1),
    },
    "SpaceInvaders": {
        "Player": _Look((0x328432,), 0.1),
        "Shield": _Look((0xB55328,), 0.1),
        "Bullet": _Look((0x8E8E8E,), 0.25),
        "Satellite": _Look((0x97197A,), 0.1),
        "Alien": _Look((0x86861D,), 0.1),
    },
    "Tennis": {
        "Player": _Look((0xF08080,), 0.1),
        "Enemy": _Look((0x7580F0,), 0.1),
        "Ball": _Look((0xECECEC,), 0.25),
        "BallShadow": _Look((0x4A4A4A,), 0.25),
    },
}


def drawn(game_name: str, frame: np.ndarray, objects: Detections) -> np.ndarray:
    """For each object, whether the RGB `frame` shows it. Checked games' classes without colours always show."""
    shown = np.ones(len(objects), bool)
    boxes = np.rint(objects.boxes).clip(0).astype(np.int64)
    if game_name not in GAMES:
        return _standing_out(frame, boxes) >= np.maximum(1, _LEAST_SHARE * sizes(boxes).prod(axis=1))
    for label, (colors, share, (dx, dy)) in _LOOKS.get(game_name, {}).items():
        if (own := objects.labels == label).any():
            palette = np.array(colors or [frame[_SKY] @ np.array([1 << 16, 1 << 8, 1])])
            matches = _count(frame, (boxes[own] + [-dx, -dy, dx, dy]).clip(0), palette, bool(colors))
            shown[own] = matches >= np.maximum(1, share * sizes(boxes[own]).prod(axis=1))
    return shown


@kernel
def _standing_out(frame: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The pixels of each box whose colour is neither of those just to its left and right."""
    counts = np.zeros(len(boxes), np.int64)
    for index in range(len(boxes)):
        left, right = max(boxes[index, 0] - 3, 0), min(boxes[index, 2] + 2, frame.shape[1] - 1)
        for y in range(boxes[index, 1], min(boxes[index, 3], frame.shape[0])):
            for x in range(boxes[index, 0], min(boxes[index, 2], frame.shape[1])):
                color = _color(frame, y, x)
                counts[index] += color != _color(frame, y, left) and color != _color(frame, y, right)
    return counts


@kernel
def _color(frame: np.ndarray, y: int, x: int) -> np.int64:
    return np.int64(frame[y, x, 0]) << 16 | np.int64(frame[y, x, 1]) << 8 | np.int64(frame[y, x, 2])


@kernel
def _count(frame: np.ndarray, boxes: np.ndarray, palette: np.ndarray, inside: bool) -> np.ndarray:
    """The pixels of each box whose colour is `inside` the palette, or else outside it."""
    counts = np.zeros(len(boxes), np.int64)
    for index in range(len(boxes)):
        for y in range(boxes[index, 1], min(boxes[index, 3], frame.shape[0])):
            for x in range(boxes[index, 0], min(boxes[index, 2], frame.shape[1])):
                counts[index] += (_color(frame, y, x) in palette) == inside
    return counts
