"""Pastes sprites beside, over and under each other, which teaches a detector to split what motion merges."""

from typing import NamedTuple

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.blobs import unpack
from ocperception.motion.sprites.library import SpriteLibrary
from ocperception.motion.targets import TrainingExample

_ROAMING_SHARE = 0.5
_NEIGHBOUR_SHARE = 0.5
_MAX_HIDDEN = 0.4
_MAX_SHARED_BOX = 0.35
"""Intersection over union, of boxes widened by a pixel. Closer boxes would count as one object."""
_MAX_STEP = 2

_Canvas = tuple[np.ndarray, np.ndarray, np.ndarray]
"""An example's frame and mask, and its unclear areas and boxes with room for more."""


class _Sheet(NamedTuple):
    """All sprites in a few arrays. Sprite i has the `pixels`, `rgb` and `rows` from its start to that of i + 1."""

    pixels: np.ndarray
    rgb: np.ndarray
    pixel_starts: np.ndarray
    rows: np.ndarray
    row_starts: np.ndarray
    shapes: np.ndarray
    bodies: np.ndarray
    plain: np.ndarray


class Paster:
    """Roaming sprites go anywhere. All sprites also go into rows where they were seen, since what surrounds them
    there may be part of their appearance: a paddle or a ball cut short by a wall."""

    def __init__(self, library: SpriteLibrary) -> None:
        sprites, self._draw = library.sprites, library.draw
        rows = [sorted({y for _, y in sprite.places}) for sprite in sprites]
        pixels = np.concatenate([sprite.pixels for sprite in sprites] or [np.zeros((0, 3), np.int32)])
        self._sheet = _Sheet(
            pixels=pixels,
            rgb=unpack(pixels[:, 2]),
            pixel_starts=np.cumsum([0, *(len(sprite.pixels) for sprite in sprites)]),
            rows=np.array([row for own in rows for row in own], np.int64),
            row_starts=np.cumsum([0, *map(len, rows)]),
            shapes=np.array([sprite.colors.shape for sprite in sprites], np.int64),
            bodies=np.array([sprite.body for sprite in sprites], np.int64),
            plain=np.array([sprite.is_plain for sprite in sprites], bool),
        )
        places = np.array([len(sprite.places) * sprite.roams for sprite in sprites], float)
        self._families = np.array([sprite.family for sprite in sprites], int)
        # Rare poses get more than their share.
        self._summed_odds = (np.sqrt(places) * library.odds).cumsum()

    def paste(self, before: TrainingExample, after: TrainingExample, count: int, rng: np.random.Generator) -> None:
        """Try `count` sprites in both frames of a pair, each moving a little in between."""
        if not count:
            return
        odds, examples = self._summed_odds, (before, after)
        roaming = rng.binomial(count, _ROAMING_SHARE) if odds[-1] else 0
        roamers = odds.searchsorted(rng.random(roaming) * odds[-1], "right")
        choices = np.concatenate([self._draw(count - roaming, rng), roamers])
        steps, chances = rng.integers(-_MAX_STEP, _MAX_STEP + 1, (count, 2)), rng.random((count, 5))
        taken = [np.array([*example.unclear, *example.boxes], np.int64).reshape(-1, 4) for example in examples]
        first, second = (
            (example.frame, example.mask, np.concatenate([own, np.zeros((count, 4), np.int64)]))
            for example, own in zip(examples, taken, strict=True)
        )
        used = np.array([len(own) for own in taken])
        drawn = _paste(self._sheet, first, second, used, len(before.unclear), choices, count - roaming, steps, chances)
        for example, own, (_, _, boxes), end, shown in zip(examples, taken, (first, second), used, drawn, strict=True):
            example.boxes += map(tuple, boxes[len(own) : end].tolist())
            example.identities += self._families[choices[shown]].tolist()


@kernel
def _paste(
    sheet: _Sheet,
    before: _Canvas,
    after: _Canvas,
    used: np.ndarray,
    unclear: int,
    choices: np.ndarray,
    in_own_rows: int,
    steps: np.ndarray,
    chances: np.ndarray,
) -> np.ndarray:
    """Which `choices` were drawn in each frame. `used` counts their boxes; the first `unclear` are no objects."""
    drawn = np.zeros((2, len(choices)), np.bool_)
    height, width = before[1].shape
    for turn, choice in enumerate(choices):
        across, down, beside, which, over = chances[turn]
        own_height, own_width = sheet.shapes[choice]
        left, top, right, bottom = 0, 0, width - own_width, height - own_height
        (dx, dy), in_own_row = steps[turn], turn < in_own_rows
        if in_own_row:
            rows = sheet.rows[sheet.row_starts[choice] : sheet.row_starts[choice + 1]]
            top = bottom = rows[int(which * len(rows))]
            dy = 0
        elif used[0] > unclear and beside < _NEIGHBOUR_SHARE:
            x0, y0, x1, y1 = before[2][unclear + int(which * (used[0] - unclear))]
            left, top, right, bottom = x0 - own_width - 2, y0 - own_height - 2, x1 + 2, y1 + 2
        x, y = left + int(across * (right - left + 1)), top + int(down * (bottom - top + 1))
        for time, canvas in enumerate((before, after)):
            if not _place(sheet, canvas, used[time], choice, x + time * dx, y + time * dy, over < 0.5, in_own_row):
                break
            drawn[time, turn] = True
            used[time] += 1
    return drawn


@kernel
def _place(
    sheet: _Sheet, canvas: _Canvas, used: int, choice: int, x: int, y: int, on_top: bool, in_own_row: bool
) -> bool:
    frame, mask, boxes = canvas
    height, width = sheet.shapes[choice]
    if not (0 <= x <= mask.shape[1] - width and 0 <= y <= mask.shape[0] - height):
        return False
    for edge in range(4):
        boxes[used, edge] = sheet.bodies[choice, edge] + (y if edge % 2 else x)
    own = slice(sheet.pixel_starts[choice], sheet.pixel_starts[choice + 1])
    if _crowds(boxes[used], boxes[:used], mask, sheet.pixels[own], x, y, on_top):
        return False
    return _draw(frame, mask, sheet.pixels[own], sheet.rgb[own], x, y, on_top, sheet.plain[choice], in_own_row)


@kernel
def _crowds(
    box: np.ndarray, others: np.ndarray, mask: np.ndarray, pixels: np.ndarray, x: int, y: int, on_top: bool
) -> bool:
    """Whether the sprite would sit too squarely on another object, or hide too much of one."""
    top, bottom = y + pixels[:, 0].min(), y + pixels[:, 0].max()
    for other in others:
        across = max(min(box[2], other[2]) - max(box[0], other[0]) + 2, 0)
        down = max(min(box[3], other[3]) - max(box[1], other[1]) + 2, 0)
        areas = (box[2] - box[0] + 2) * (box[3] - box[1] + 2) + (other[2] - other[0] + 2) * (other[3] - other[1] + 2)
        if across * down > _MAX_SHARED_BOX * (areas - across * down):
            return True
        if on_top and other[1] <= bottom and top < other[3]:
            hidden = 0
            for index in range(len(pixels)):
                row, column = y + pixels[index, 0], x + pixels[index, 1]
                hidden += other[0] <= column < other[2] and other[1] <= row < other[3] and mask[row, column]
            if hidden and hidden > _MAX_HIDDEN * mask[max(other[1], 0) : other[3], max(other[0], 0) : other[2]].sum():
                return True
    return False


@kernel
def _draw(
    frame: np.ndarray,
    mask: np.ndarray,
    pixels: np.ndarray,
    rgb: np.ndarray,
    x: int,
    y: int,
    on_top: bool,
    plain: bool,
    in_own_row: bool,
) -> bool:
    """Draw the sprite, unless it would be hard to see there."""
    hidden = 0
    for index in range(len(pixels)):
        row, column = y + pixels[index, 0], x + pixels[index, 1]
        hidden += mask[row, column] and not on_top
        # A plain sprite that so much as touches its own colour has no outline left.
        for near_row in range(max(row - plain, 0), min(row + plain + 1, frame.shape[0])):
            for near_column in range(max(column - plain, 0), min(column + plain + 1, frame.shape[1])):
                if in_own_row and near_row != row and not mask[near_row, near_column]:
                    continue  # It has been seen next to this scenery.
                below = frame[near_row, near_column]
                if below[0] == rgb[index, 0] and below[1] == rgb[index, 1] and below[2] == rgb[index, 2]:
                    return False
    if hidden > (0 if plain else _MAX_HIDDEN * len(pixels)):
        return False
    for index in range(len(pixels)):
        row, column = y + pixels[index, 0], x + pixels[index, 1]
        if on_top or not mask[row, column]:
            for channel in range(3):
                frame[row, column, channel] = rgb[index, channel]
            mask[row, column] = True
    return True
