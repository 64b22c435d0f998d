"""Pastes sprites beside, over and under each other, which teaches a detector to split what motion merges."""

import itertools

import numpy as np

from ocperception.motion.regions import unpack
from ocperception.motion.sprites import SpriteLibrary
from ocperception.motion.targets import Scene
from ocperception.perception.kernel import kernel

_ROAMING_SHARE = 0.5
_NEIGHBOUR_SHARE = 0.5
_MAX_HIDDEN = 0.4
_MAX_SHARED_BOX = 0.35
"""Intersection over union, of boxes widened by a pixel. Closer boxes would count as one object."""
_MAX_STEP = 2


class Paster:
    """Roaming sprites go anywhere. All sprites also go into rows where they were seen, since what surrounds them
    there may be part of their look: a paddle or a ball cut short by a wall."""

    def __init__(self, library: SpriteLibrary) -> None:
        self._sprites, self._draw = library.sprites, library.draw
        self._rgb = [unpack(sprite.pixels[:, 2]) for sprite in self._sprites]
        self._rows = [sorted({y for _, y in sprite.places}) for sprite in self._sprites]
        places = np.array([len(sprite.places) * sprite.roams for sprite in self._sprites], float)
        families = np.array([sprite.family for sprite in self._sprites], int)
        # Rare poses get more than their share, but a body with many poses does not crowd out the others.
        self._odds = np.sqrt(places / np.bincount(families)[families])

    def paste(self, before: Scene, after: Scene, count: int, rng: np.random.Generator) -> None:
        """Try `count` sprites in both frames of a pair, each moving a little in between."""
        roaming = rng.binomial(count, _ROAMING_SHARE) if self._odds.any() else 0
        choices = list(self._draw(count - roaming, rng))
        if roaming:
            choices += list(rng.choice(len(self._sprites), roaming, p=self._odds / self._odds.sum()))
        for turn, choice in enumerate(choices):
            size = np.array(self._sprites[choice].colors.shape[::-1])
            corner = rng.integers(0, np.maximum(before.mask.shape[::-1] - size, 0) + 1)
            step = rng.integers(-_MAX_STEP, _MAX_STEP + 1, 2)
            in_own_row = turn < count - roaming
            if in_own_row:
                corner[1], step[1] = self._rows[choice][rng.integers(len(self._rows[choice]))], 0
            elif before.boxes and rng.random() < _NEIGHBOUR_SHARE:
                other = np.array(before.boxes[rng.integers(len(before.boxes))])
                corner = rng.integers(other[:2] - size - 2, other[2:] + 3)
            on_top = rng.random() < 0.5
            if self._place(before, choice, corner, on_top, in_own_row):
                self._place(after, choice, corner + step, on_top, in_own_row)

    def _place(self, scene: Scene, choice: int, corner: np.ndarray, on_top: bool, in_own_row: bool) -> bool:
        x, y = corner.tolist()
        sprite = self._sprites[choice]
        height, width = sprite.colors.shape
        if not (0 <= x <= scene.mask.shape[1] - width and 0 <= y <= scene.mask.shape[0] - height):
            return False
        box = sprite.box_at(x, y)
        others = np.fromiter(itertools.chain(*scene.boxes, *scene.unclear), np.int64).reshape(-1, 4)
        if _crowds(np.array(box), others, scene.mask, sprite.pixels, x, y, on_top):
            return False
        if not _draw(
            scene.frame, scene.mask, sprite.pixels, self._rgb[choice], x, y, on_top, sprite.is_plain, in_own_row
        ):
            return False
        scene.boxes.append(box)
        scene.identities.append(sprite.family)
        return True


@kernel
def _crowds(
    box: np.ndarray, others: np.ndarray, mask: np.ndarray, pixels: np.ndarray, x: int, y: int, on_top: bool
) -> bool:
    """Whether the sprite would sit too squarely on another object, or hide too much of one."""
    for other in others:
        across = max(min(box[2], other[2]) - max(box[0], other[0]) + 2, 0)
        down = max(min(box[3], other[3]) - max(box[1], other[1]) + 2, 0)
        areas = (box[2] - box[0] + 2) * (box[3] - box[1] + 2) + (other[2] - other[0] + 2) * (other[3] - other[1] + 2)
        if across * down > _MAX_SHARED_BOX * (areas - across * down):
            return True
        if on_top:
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
