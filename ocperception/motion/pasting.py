"""Pastes sprites beside, over and under each other, which teaches a detector to split what motion merges."""

import numpy as np

from ocperception.core.kernel import kernel
from ocperception.motion.regions import unpack
from ocperception.motion.sprites import SpriteLibrary
from ocperception.motion.targets import Scene

_ROAMING_SHARE = 0.5
_NEIGHBOUR_SHARE = 0.5
_MAX_HIDDEN = 0.4
_MAX_SHARED_BOX = 0.35
"""Intersection over union, of boxes widened by a pixel. Closer boxes would count as one object."""
_MAX_STEP = 2


class Paster:
    """Roaming sprites go anywhere. All sprites also go into rows where they were seen, since what surrounds them
    there may be part of their appearance: a paddle or a ball cut short by a wall."""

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
        height, width = before.mask.shape
        taken = [_Taken(scene, count) for scene in (before, after)]
        # Drawn all at once, since the generator's calls would cost more than the pasting.
        steps, chances = rng.integers(-_MAX_STEP, _MAX_STEP + 1, (count, 2)).tolist(), rng.random((count, 5)).tolist()
        for turn, (choice, (dx, dy), chance) in enumerate(zip(choices, steps, chances, strict=True)):
            across, down, beside, which, over = chance
            own_height, own_width = self._sprites[choice].colors.shape
            left, top, right, bottom = 0, 0, width - own_width, height - own_height
            in_own_row = turn < count - roaming
            if in_own_row:
                top = bottom = self._rows[choice][int(which * len(self._rows[choice]))]
                dy = 0
            elif before.boxes and beside < _NEIGHBOUR_SHARE:
                x0, y0, x1, y1 = before.boxes[int(which * len(before.boxes))]
                left, top, right, bottom = x0 - own_width - 2, y0 - own_height - 2, x1 + 2, y1 + 2
            x, y = left + int(across * (right - left + 1)), top + int(down * (bottom - top + 1))
            if self._place(taken[0], choice, x, y, over < 0.5, in_own_row):
                self._place(taken[1], choice, x + dx, y + dy, over < 0.5, in_own_row)

    def _place(self, taken: "_Taken", choice: int, x: int, y: int, on_top: bool, in_own_row: bool) -> bool:
        scene, sprite = taken.scene, self._sprites[choice]
        height, width = sprite.colors.shape
        if not (0 <= x <= scene.mask.shape[1] - width and 0 <= y <= scene.mask.shape[0] - height):
            return False
        count = len(scene.boxes) + len(scene.unclear)
        taken.boxes[count] = box = sprite.box_at(x, y)
        if _crowds(taken.boxes[count], taken.boxes[:count], scene.mask, sprite.pixels, x, y, on_top):
            return False
        if not _draw(
            scene.frame, scene.mask, sprite.pixels, self._rgb[choice], x, y, on_top, sprite.is_plain, in_own_row
        ):
            return False
        scene.boxes.append(box)
        scene.identities.append(sprite.family)
        return True


class _Taken:
    """A scene's boxes and unclear areas as one array, with room for more."""

    def __init__(self, scene: Scene, room: int) -> None:
        self.scene = scene
        self.boxes = np.array([*scene.boxes, *scene.unclear, *[(0, 0, 0, 0)] * room], np.int64)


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
