"""Pictures of a game's screens without their objects. All images hold packed colours."""

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.blobs import CLEAR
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


def scenery_sample(image: np.ndarray, scenery: np.ndarray) -> np.ndarray:
    """Some of an image's pixels in a row, by which screens are compared. Those that are not `scenery` are `CLEAR`."""
    return np.where(scenery[:, ::_STRIDE], image[:, ::_STRIDE], np.int32(CLEAR)).ravel()


@kernel
def scenery_difference(sample: np.ndarray, other: np.ndarray) -> float:
    """The share of the pixels that are scenery in both samples, but of different colours."""
    count = 0
    for index in range(len(sample)):
        count += (sample[index] != CLEAR) & (other[index] != CLEAR) & (sample[index] != other[index])
    return count / len(sample)


def find_screens(images: np.ndarray, scenery: np.ndarray, settings: TeacherSettings) -> list[np.ndarray]:
    """The indices of the frames of each recurring screen, such as a maze or a palette."""
    alike = _alike(np.stack(list(map(scenery_sample, images, scenery))), settings.same_screen_share)
    screens: list[np.ndarray] = []
    while len(screens) < settings.max_screens:
        members = np.flatnonzero(alike[alike.sum(axis=1).argmax()])
        if len(members) < settings.min_screen_frames:
            break
        screens.append(members)
        alike[members] = alike[:, members] = False
    return screens


@kernel
def _alike(samples: np.ndarray, limit: float) -> np.ndarray:
    alike = np.empty((len(samples), len(samples)), np.bool_)
    for first in range(len(samples)):
        for second in range(first + 1):
            alike[first, second] = alike[second, first] = scenery_difference(samples[first], samples[second]) < limit
    return alike


def empty_background(images: np.ndarray, scenery: np.ndarray, settings: TeacherSettings) -> np.ndarray:
    """Wherever a pixel ever shows scenery, that is its background, so an object that goes leaves no hole."""
    usual, background = mode_image(images, np.ones(images.shape, bool)), _scenery_mode(images, scenery)
    regions = FlatRegions.of(usual, settings)
    eroded = np.flatnonzero(~regions.is_scenery & (regions.shares(background != usual) >= settings.eroded_share))
    _clear_eroded(background, usual, regions, eroded)
    _clear_copies(background, regions, eroded)
    clear_islands(background, settings)
    return background


def _scenery_mode(images: np.ndarray, scenery: np.ndarray) -> np.ndarray:
    return mode_image(images, scenery)


def _clear_eroded(background: np.ndarray, usual: np.ndarray, regions: FlatRegions, eroded: np.ndarray) -> None:
    """A shape that scenery ever shows through, such as a shield, is an object as a whole."""
    uncovered = background != usual
    for region in eroded:
        inside = regions.labels == region
        colors, counts = np.unique(background[inside & uncovered], return_counts=True)
        background[inside & ~uncovered] = colors[counts.argmax()]


def _clear_copies(background: np.ndarray, regions: FlatRegions, eroded: np.ndarray) -> None:
    """So are its copies, such as pills that were never eaten."""
    around = regions.surroundings()
    shapes = [tuple(shape) for shape in np.column_stack([regions.colors, regions.areas, regions.sizes]).tolist()]
    known = {shapes[region] for region in eroded if around[region] >= 0}
    for region in np.flatnonzero(around >= 0):
        if shapes[region] in known:
            background[regions.labels == region] = regions.colors[around[region]]
