"""Tiles: copies of one shape at fixed places, which vanish or change colour one at a time, as bricks do.

They never move and may touch without an edge, so only their changes show where each one ends.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.blobs import CLEAR, cut_blobs
from ocperception.motion.scenery.flat_regions import FlatRegions
from ocperception.motion.settings import TeacherSettings

_MIN_AREA = 24
"""Pixels. Smaller things stand alone, and are found as sprites."""
_MIN_TILES = 8
"""In one frame."""
_MIN_CHANGED_PLACES = 4
_MAX_OVERLAPPING = 0.2
"""Of the places where a shape changed. Those of a moving sprite overlap."""
_MIN_VISIBLE = 0.6
_MIN_RUN = 3

Place = tuple[int, int]


@dataclass(frozen=True)
class Tiles:
    shapes: list[np.ndarray]
    """For each kind, bool (h, w)."""
    places: list[np.ndarray]
    """For each kind, (N, 2) rows of `x, y`."""

    def find(self, image: np.ndarray) -> tuple[np.ndarray, list[tuple[int, int, int, int]], list[int]]:
        """The pixels, the boxes and the kinds of the tiles that an image in packed colours shows."""
        mask, boxes, kinds, ground = np.zeros(image.shape, bool), [], [], _ground(image)
        for kind, (shape, places) in enumerate(zip(self.shapes, self.places, strict=True)):
            for x, y in places[_mark_shown(image, shape, places, ground, mask)].tolist():
                boxes.append((x, y, x + shape.shape[1], y + shape.shape[0]))
                kinds.append(kind)
        return mask, boxes, kinds


def find_tiles(
    sequence: Iterable[np.ndarray], samples: Sequence[np.ndarray], settings: TeacherSettings
) -> Tiles | None:
    """From images in packed colours: a `sequence` in the order of play, and a few `samples` to look for copies in."""
    tiles, taken = Tiles([], []), np.zeros(samples[0].shape, bool)
    for shape, changed in _shapes_changing_in_place(sequence, settings):
        shown = [_copies(image, shape, changed, settings) for image in samples]
        counts = Counter(place for own in shown if len(own) >= _MIN_TILES for place in own)
        places = np.array(sorted(counts), np.int64).reshape(-1, 2)
        # Formations of sprites show many copies too, but seldom in the same places.
        if len(changed & counts.keys()) < _MIN_CHANGED_PLACES or _overlapping(places, shape).any():
            continue
        if 2 * counts.total() >= _MIN_TILES * len(samples) and not taken[places[:, 1], places[:, 0]].any():
            tiles.shapes.append(shape)
            tiles.places.append(places)
            for x, y in places:
                taken[y : y + shape.shape[0], x : x + shape.shape[1]] = True
    return tiles if tiles.shapes else None


def _shapes_changing_in_place(
    sequence: Iterable[np.ndarray], settings: TeacherSettings
) -> list[tuple[np.ndarray, set[Place]]]:
    """Those that turn from one colour into another at several separate places, with these; the commonest first."""
    changes = defaultdict[tuple[int, bytes], set[Place]](set)
    for before, after in itertools.pairwise(sequence):
        for blob in cut_blobs(before, before != after):
            inside, (x0, y0, x1, y1) = blob.colors != CLEAR, blob.box
            if inside.size >= _MIN_AREA and max(inside.shape) <= settings.max_still_side:
                old, new = blob.colors[inside], after[y0:y1, x0:x1][inside]
                if len(old) >= _MIN_AREA and (old == old[0]).all() and (new == new[0]).all():
                    changes[x1 - x0, inside.tobytes()].add((x0, y0))
    found = [
        (np.frombuffer(pixels, bool).reshape(-1, width).copy(), places)
        for (width, pixels), places in sorted(changes.items(), key=lambda item: -len(item[1]))
        if len(places) >= _MIN_CHANGED_PLACES
    ]
    return [
        (shape, places) for shape, places in found if _overlapping(np.array([*places]), shape).mean() < _MAX_OVERLAPPING
    ]


def _overlapping(places: np.ndarray, shape: np.ndarray) -> np.ndarray:
    return (np.abs(places[:, None] - places) < shape.shape[::-1]).all(axis=2).sum(axis=1) > 1


def _copies(image: np.ndarray, shape: np.ndarray, changed: set[Place], settings: TeacherSettings) -> set[Place]:
    """Where the shape stands alone in one colour; for a rectangle, also in rows on the grid of the `changed` ones."""
    places = set(_places_alone(image, shape, _ground(image)))
    if shape.all():
        height, width = shape.shape
        [(phase, _)] = Counter((x % width, y % height) for x, y in changed).most_common(1)
        regions = FlatRegions.of(image, settings)
        widths, heights = regions.sizes.T
        rows = (heights == height) & (widths % width == 0) & (widths >= _MIN_RUN * width)
        for region in np.flatnonzero(rows & (regions.areas == widths * heights) & (regions.colors != _ground(image))):
            y, x = np.argwhere(regions.labels == region)[0].tolist()
            places |= {(left, y) for left in range(x, x + widths[region], width)}
        places = {(x, y) for x, y in places if (x % width, y % height) == phase}
    return places


def _ground(image: np.ndarray) -> int:
    colors, counts = np.unique(image[::8, ::8], return_counts=True)
    return int(colors[counts.argmax()])


@kernel
def _places_alone(image: np.ndarray, shape: np.ndarray, ground: int) -> list[Place]:
    height, width = shape.shape
    first = shape[0].argmax()
    return [
        (x, y)
        for y in range(1, image.shape[0] - height)
        for x in range(1, image.shape[1] - width)
        if image[y, x + first] != ground and _is_alone(image, shape, x, y, image[y, x + first])
    ]


@kernel
def _is_alone(image: np.ndarray, shape: np.ndarray, x: int, y: int, color: int) -> bool:
    height, width = shape.shape
    for row in range(-1, height + 1):
        for column in range(-1, width + 1):
            inside = 0 <= row < height and 0 <= column < width and shape[row, column]
            if (image[y + row, x + column] == color) != inside:
                return False
    return True


@kernel
def _mark_shown(image: np.ndarray, shape: np.ndarray, places: np.ndarray, ground: int, mask: np.ndarray) -> np.ndarray:
    """For each place, whether most of the shape has one colour other than the ground's. Those pixels join `mask`."""
    rows, columns = np.nonzero(shape)
    shown = np.zeros(len(places), np.bool_)
    for index, (x, y) in enumerate(places):
        colors = np.array([image[y + rows[pixel], x + columns[pixel]] for pixel in range(len(rows))])
        color = np.sort(colors)[len(colors) // 2]
        shown[index] = color != ground and (colors == color).sum() >= _MIN_VISIBLE * len(colors)
        for pixel in range(len(colors)):
            mask[y + rows[pixel], x + columns[pixel]] |= shown[index] and colors[pixel] == color
    return shown
