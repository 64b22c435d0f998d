"""Pictures of a game's screens without their objects. All images hold packed colours."""

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.scenery.flat_regions import FlatRegions
from ocperception.motion.scenery.islands import clear_islands
from ocperception.motion.settings import TeacherSettings

_STRIDE = 4
"""Screens are compared on every fourth column."""


@kernel
def mode_image(images: np.ndarray, preferred: np.ndarray) -> np.ndarray:
    """Each pixel's most common colour among the frames where it is `preferred`; among all, if those are under two."""
    mode = np.empty(images.shape[1:], np.int32)
    for y in range(images.shape[1]):
        for x in range(images.shape[2]):
            values = images[:, y, x][preferred[:, y, x]]
            values = np.sort(values if len(values) >= 2 else images[:, y, x].copy())
            longest = run = 0
            for index in range(len(values)):
                run = run + 1 if index and values[index] == values[index - 1] else 1
                if run > longest:
                    longest, mode[y, x] = run, values[index]
    return mode


@kernel
def scenery_difference(image: np.ndarray, compared: np.ndarray, other: np.ndarray, also_compared: np.ndarray) -> float:
    """The share of pixels that both masks hold and in which the two images differ."""
    count = 0
    for y in range(image.shape[0]):
        for x in range(0, image.shape[1], _STRIDE):
            count += compared[y, x] & also_compared[y, x] & (image[y, x] != other[y, x])
    return count * _STRIDE / image.size


def find_screens(images: np.ndarray, scenery: np.ndarray, settings: TeacherSettings) -> list[np.ndarray]:
    """The indices of the frames of each recurring screen, such as a maze or a palette."""
    alike = _alike(images, scenery, settings.same_screen_share)
    screens: list[np.ndarray] = []
    while len(screens) < settings.max_screens:
        members = np.flatnonzero(alike[alike.sum(axis=1).argmax()])
        if len(members) < settings.min_screen_frames:
            break
        screens.append(members)
        alike[members] = alike[:, members] = False
    return screens


@kernel
def _alike(images: np.ndarray, scenery: np.ndarray, limit: float) -> np.ndarray:
    alike = np.empty((len(images), len(images)), np.bool_)
    for first in range(len(images)):
        for second in range(first + 1):
            difference = scenery_difference(images[first], scenery[first], images[second], scenery[second])
            alike[first, second] = alike[second, first] = difference < limit
    return alike


def empty_background(images: np.ndarray, scenery: np.ndarray, settings: TeacherSettings) -> np.ndarray:
    """Wherever a pixel ever shows scenery, that is its background, so an object that goes leaves no hole.

    A shape that scenery ever shows through, such as a shield, is an object as a whole. So are its copies, such as
    pills that were never eaten.
    """
    usual = mode_image(images, np.ones(images.shape, bool))
    background, regions = mode_image(images, scenery), FlatRegions.of(usual, settings)
    uncovered = background != usual
    still = np.flatnonzero(~regions.is_scenery & (regions.shares(uncovered) >= settings.eroded_share))
    for region in still:
        inside = regions.labels == region
        colors, counts = np.unique(background[inside & uncovered], return_counts=True)
        background[inside & ~uncovered] = colors[counts.argmax()]
    around = regions.surroundings()
    shapes = [tuple(shape) for shape in np.column_stack([regions.colors, regions.areas, regions.sizes]).tolist()]
    known = {shapes[region] for region in still if around[region] >= 0}
    for region in np.flatnonzero(around >= 0):
        if shapes[region] in known:
            background[regions.labels == region] = regions.colors[around[region]]
    clear_islands(background, settings)
    return background
