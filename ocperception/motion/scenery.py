"""The default motion source, for pictures drawn in flat colours."""

from collections import Counter

import numpy as np

from ocperception.motion.backgrounds import empty_background, find_screens, scenery_difference
from ocperception.motion.flat_regions import FlatRegions
from ocperception.motion.regions import pack
from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings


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
        scenery = np.stack([own.is_scenery[own.labels] for own in regions])
        screens = [
            empty_background(images[own], scenery[own], settings) for own in find_screens(images, scenery, settings)
        ]
        self._screens = [(image, (own := FlatRegions.of(image, settings)).is_scenery[own.labels]) for image in screens]
        self._fallback = empty_background(images, scenery, settings)
        # Whether a colour changes in small regions or in scenery says what it paints.
        votes: Counter[int] = Counter()
        for image, own in zip(images, regions, strict=True):
            changed = own.shares(image != self._background(image, own)) > 0
            votes.update(np.unique(own.colors[changed & ~own.is_scenery]).tolist())
            votes.subtract(2 * np.unique(own.colors[changed & own.is_scenery]).tolist())
        self._sprite_colors = np.array([color for color, balance in votes.items() if balance > 0], np.int32)
        self._scenery_colors = np.array([color for color, balance in votes.items() if balance < 0], np.int32)

    def _background(self, image: np.ndarray, regions: FlatRegions) -> np.ndarray:
        scenery = regions.is_scenery[regions.labels]
        differences = [scenery_difference(image, scenery, *screen) for screen in self._screens]
        if min(differences, default=1) < 2 * self._settings.same_screen_share:
            return self._screens[np.argmin(differences)][0]
        return self._fallback

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        image = pack(stack[time])
        regions = FlatRegions.of(image, self._settings)
        changed = image != self._background(image, regions)
        # A ball that touches a wall of its own colour joins the wall's region, but its colour gives it away.
        joined = _among(regions.colors, self._sprite_colors)
        joined &= ~regions.is_line | (regions.shares(changed) < self._settings.new_line_share)
        # A small patch of a scenery colour is a hole in a sprite or a cut-off corner, unless it floats freely.
        patches = _among(regions.colors, self._scenery_colors) & ~regions.is_scenery
        if patches.any():
            patches &= regions.surroundings() < 0
        return changed & np.where(regions.is_scenery, joined, ~patches)[regions.labels]


def _among(colors: np.ndarray, palette: np.ndarray) -> np.ndarray:
    return np.isin(colors, palette, kind="sort")
