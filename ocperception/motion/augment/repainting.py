"""Gives an example other scenery, so that a detector learns its objects and not what lies around them."""

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.blobs import pack, unpack
from ocperception.motion.targets import Box, TrainingExample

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


def repaint(example: TrainingExample, rng: np.random.Generator) -> None:
    """Replace the scenery's main colours by ones that still show the sprites, and at times add walls behind them."""
    image = pack(example.frame)
    main = scenery_colors(image, example.mask)
    old = main[rng.random(len(main)) < _COLOR_CHANCE]
    shared = rng.random() < _SHARED_CHANCE
    painted, counts = count_colors(image, example.mask)
    painted = painted[np.argsort(-counts, kind="stable")[:_SPRITE_COLORS]]
    staying = {*main.tolist(), *painted.tolist()} - {*old.tolist()} | (set() if shared else {*painted.tolist()})
    taken = list(unpack(np.array(sorted(staying), np.int32)))
    new = np.array([_free_color(taken, rng) for _ in old], np.uint8).reshape(-1, 3)
    replace_colors(example.frame, image, old, new, np.zeros_like(example.mask) if shared else example.mask)
    if rng.random() < _WALL_CHANCE:
        _add_walls(example, _free_color(taken, rng), rng)


def scenery_colors(image: np.ndarray, moving: np.ndarray) -> np.ndarray:
    colors, counts = count_colors(image[::2, ::3], ~moving[::2, ::3])  # Enough to tell the main colours.
    return colors[counts > _SCENERY_SHARE * counts.sum()]


@kernel
def count_colors(image: np.ndarray, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` of the `counted` pixels, with counts. It sorts runs of one colour, of which flat frames have few."""
    values, lengths, runs = np.empty(image.size, image.dtype), np.empty(image.size, np.int32), 0
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            if not counted[y, x]:
                continue
            if not runs or image[y, x] != values[runs - 1]:
                values[runs], lengths[runs] = image[y, x], 0
                runs += 1
            lengths[runs - 1] += 1
    colors = np.unique(values[:runs])
    counts = np.zeros(len(colors), np.int64)
    for run, place in enumerate(np.searchsorted(colors, values[:runs])):
        counts[place] += lengths[run]
    return colors, counts


def _free_color(taken: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A colour that stands out from all `taken` ones, which it then joins. Black, white and greys are common."""
    colors = np.minimum(np.maximum(rng.integers(-24, 280, (_TRIES, 3)), 0), 255)
    if rng.random() < 0.15:
        colors[: _TRIES // 4] = colors[: _TRIES // 4, :1]
    taken.append(colors[first_distinct(colors, np.array(taken, np.int64).reshape(-1, 3), _MIN_CONTRAST)])
    return taken[-1]


@kernel
def first_distinct(colors: np.ndarray, others: np.ndarray, contrast: int) -> int:
    """The first of `colors` that differs from all `others` by `contrast` in some channel, or else the closest to it."""
    best, most = 0, -1
    for index, (red, green, blue) in enumerate(colors):
        least = contrast
        for other in others:
            least = min(least, max(abs(red - other[0]), abs(green - other[1]), abs(blue - other[2])))
        if least > most:
            best, most = index, least
        if most == contrast:
            break
    return best


def _add_walls(example: TrainingExample, color: np.ndarray, rng: np.random.Generator) -> None:
    height, width = example.mask.shape
    for long, thick, upright, down, across in rng.random((rng.integers(1, _MAX_WALLS + 1), 5)).tolist():
        sides = int((_MIN_WALL_LENGTH + long * (1 - _MIN_WALL_LENGTH)) * min(height, width)), int(2 ** (1 + 4 * thick))
        rows, columns = sides if upright < 0.5 else sides[::-1]
        top, left = int(down * max(height - rows + 1, 1)), int(across * max(width - columns + 1, 1))
        _fill(example.frame, example.mask, (left, top, min(left + columns, width), min(top + rows, height)), color)


@kernel
def _fill(frame: np.ndarray, spared: np.ndarray, box: Box, color: np.ndarray) -> None:
    for y in range(box[1], box[3]):
        for x in range(box[0], box[2]):
            if not spared[y, x]:
                for channel in range(3):
                    frame[y, x, channel] = color[channel]


@kernel
def replace_colors(frame: np.ndarray, image: np.ndarray, old: np.ndarray, new: np.ndarray, spared: np.ndarray) -> None:
    """Where `image`, the packed `frame`, has one of the `old` colours, `frame` gets its `new` RGB."""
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
