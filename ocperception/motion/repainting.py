"""Gives a scene other scenery, so that a detector learns its objects and not what lies around them."""

import numpy as np

from ocperception.core.kernel import kernel
from ocperception.motion.regions import pack, unpack
from ocperception.motion.targets import Scene

_SCENERY_SHARE = 0.02
"""Of what does not move. A colour that covers more is the scenery's; a score in a player's colour covers less."""
_COLOR_CHANCE = 0.75
_SHARED_CHANCE = 0.6
"""That objects in a colour of the scenery change with it, as a maze's pills do."""
_MIN_CONTRAST = 36
"""In the channel that differs most."""
_SPRITE_COLORS = 24
_WALL_CHANCE = 0.3
_MAX_WALLS = 8
_MIN_WALL_LENGTH = 0.3
"""Of the frame's shorter side: too long for a sprite."""
_TRIES = 24


def repaint(scene: Scene, rng: np.random.Generator) -> None:
    """Replace the scenery's main colours by ones that still show the sprites, and at times add walls behind them."""
    image = pack(scene.frame)
    main = scenery_colors(image, scene.mask)
    old = main[rng.random(len(main)) < _COLOR_CHANCE]
    shared = rng.random() < _SHARED_CHANCE
    painted, counts = np.unique(image[scene.mask], return_counts=True)
    painted = painted[np.argsort(-counts, kind="stable")[:_SPRITE_COLORS]]
    staying = {*main.tolist(), *painted.tolist()} - {*old.tolist()} | (set() if shared else {*painted.tolist()})
    taken = list(unpack(np.array(sorted(staying), np.int32)))
    new = np.array([_free_color(taken, rng) for _ in old], np.uint8).reshape(-1, 3)
    _replace(scene.frame, image, old, new, np.zeros_like(scene.mask) if shared else scene.mask)
    if rng.random() < _WALL_CHANCE:
        _add_walls(scene, _free_color(taken, rng), rng)


def scenery_colors(image: np.ndarray, moving: np.ndarray) -> np.ndarray:
    sample = image[::2, ::3][~moving[::2, ::3]]  # Enough to tell the main colours.
    return _common_values(sample, _SCENERY_SHARE * len(sample))


@kernel
def _common_values(values: np.ndarray, least: float) -> np.ndarray:
    """Those that occur more than `least` times, sorted. Runs are counted whole, since flat scenery has few."""
    counts: dict[int, int] = {}
    start = 0
    for end in range(1, len(values) + 1):
        if end == len(values) or values[end] != values[start]:
            counts[values[start]] = end - start + (counts[values[start]] if values[start] in counts else 0)  # noqa: SIM401
            start = end
    return np.sort(np.array([value for value, count in counts.items() if count > least], values.dtype))


def _free_color(taken: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A colour that stands out from all `taken` ones, which it then joins. Black, white and greys are common."""
    colors = rng.integers(-24, 280, (_TRIES, 3)).clip(0, 255)
    if rng.random() < 0.15:
        colors[: _TRIES // 4] = colors[: _TRIES // 4, :1]
    others = np.array(taken, int).reshape(-1, 3)
    contrasts = np.abs(colors[:, None] - others).max(axis=2).min(axis=1, initial=_MIN_CONTRAST)
    taken.append(colors[contrasts.argmax()])
    return taken[-1]


def _add_walls(scene: Scene, color: np.ndarray, rng: np.random.Generator) -> None:
    shape = np.array(scene.mask.shape)
    for _ in range(rng.integers(1, _MAX_WALLS + 1)):
        length = int(rng.uniform(_MIN_WALL_LENGTH, 1) * shape.min())
        size = rng.permutation([length, int(2 ** rng.uniform(1, 5))]).clip(max=shape)
        top, left = rng.integers(shape - size + 1)
        area = np.s_[top : top + size[0], left : left + size[1]]
        scene.frame[area][~scene.mask[area]] = color


@kernel
def _replace(frame: np.ndarray, image: np.ndarray, old: np.ndarray, new: np.ndarray, spared: np.ndarray) -> None:
    last, found = -1, -1
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            if image[y, x] != last:
                last, found = image[y, x], -1
                for index in range(len(old)):
                    found = index if old[index] == last else found
            if found >= 0 and not spared[y, x]:
                for channel in range(3):
                    frame[y, x, channel] = new[found, channel]
