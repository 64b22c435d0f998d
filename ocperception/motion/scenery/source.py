"""The default motion source, for pictures drawn in flat colours."""

from collections import Counter, defaultdict

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.blobs import pack
from ocperception.motion.scenery.backgrounds import empty_background
from ocperception.motion.scenery.flat_regions import FlatRegions
from ocperception.motion.scenery.islands import MAX_COPIES
from ocperception.motion.scenery.screens import Screen, find_screens, shown_screen
from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings

_PATTERN_SHARE = 0.04
"""Of the frame. Many small changing regions of one colour that usually cover more are a pattern."""
_NEW_LINE_SHARE = 0.9
"""A line that has changed in this share of its pixels is scenery, even in a sprite's colour."""


class SceneryMode:
    """What differs from the background of the frame's own screen, unless it is scenery: a long, one-coloured region.

    So scenery that scrolls or flashes is not motion, and objects that scroll with it are.
    """

    def __init__(self, settings: TeacherSettings = DEFAULT_THRESHOLDS) -> None:
        self._settings = settings

    def fit(self, frames: np.ndarray) -> None:
        settings = self._settings
        images = np.stack([pack(frame) for frame in frames])
        regions = [FlatRegions.of(image, settings) for image in images]
        scenery = np.stack(list(map(self._scenery, images, regions)))
        self._fallback = Screen.of(empty_background(images, scenery, settings), settings)
        self._screens = [
            Screen.of(empty_background(images[own], scenery[own], settings), settings)
            for own in find_screens(images, scenery)
        ]
        self._sort_colors(images, regions)

    def _scenery(self, image: np.ndarray, regions: FlatRegions) -> np.ndarray:
        return regions.is_scenery.take(regions.labels)

    def _sort_colors(self, images: np.ndarray, regions: list[FlatRegions]) -> None:
        """Whether a colour changes in small regions or in scenery says what it paints."""
        votes, areas, covered = Counter[int](), Counter[int](), defaultdict[int, list[tuple[float, int]]](list)
        for image, own in zip(images, regions, strict=True):
            pixels = own.areas * own.shares(image != self._background(image, self._scenery(image, own)))
            for color in np.unique(own.colors[pixels > 0]).tolist():
                pieces = pixels[(own.colors == color) & ~own.is_scenery]
                small, large = int(pieces.sum()), int(pixels[(own.colors == color) & own.is_scenery].sum())
                votes[color] += (small > 0) - 2 * (large > 0)
                areas[color] += 2 * small - large
                covered[color].append((small / image.size, int(np.count_nonzero(pieces))))
        # A few large things, such as AirRaid's buildings, can cover as much as a pattern does.
        least = (_PATTERN_SHARE, MAX_COPIES)
        patterns = [color for color, seen in covered.items() if (np.median(seen, axis=0) > least).all()]
        self._pattern_colors = np.array(patterns, np.int32)
        self._sprite_colors = np.array([color for color in votes if min(votes[color], areas[color]) > 0], np.int32)
        self._scenery_colors = np.array([color for color, balance in votes.items() if balance < 0], np.int32)

    def _background(self, image: np.ndarray, scenery: np.ndarray) -> np.ndarray:
        picture = shown_screen(self._screens, image, scenery)
        return self._fallback.in_colors_of(image) if picture is None else picture

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        image = pack(stack[time])
        regions = FlatRegions.of(image, self._settings)
        return self._moving(regions, image != self._background(image, self._scenery(image, regions)))

    def _moving(self, regions: FlatRegions, changed: np.ndarray) -> np.ndarray:
        # A ball that touches a wall of its own colour joins the wall's region, but its colour gives it away.
        joined = among(regions.colors, self._sprite_colors)
        joined &= ~regions.is_line | (regions.shares(changed) < _NEW_LINE_SHARE)
        # A small patch of a scenery colour is a hole in a sprite or a cut-off corner, unless it floats freely.
        patches = among(regions.colors, self._scenery_colors) & ~regions.is_scenery
        if patches.any():
            patches &= regions.surroundings() < 0
        patches |= among(regions.colors, self._pattern_colors)
        return changed & np.where(regions.is_scenery, joined, ~patches).take(regions.labels)


@kernel
def among(colors: np.ndarray, palette: np.ndarray) -> np.ndarray:
    return np.array([color in palette for color in colors])
