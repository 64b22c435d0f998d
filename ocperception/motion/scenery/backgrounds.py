"""Pictures of a game's screens without their objects. All images hold packed colours."""

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.scenery.flat_regions import FlatRegions
from ocperception.motion.scenery.islands import clear_islands
from ocperception.motion.settings import TeacherSettings

_ERODED_SHARE = 0.2
"""Of a still shape, through which scenery must have shown."""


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


def empty_background(images: np.ndarray, scenery: np.ndarray, settings: TeacherSettings) -> np.ndarray:
    """Wherever a pixel ever shows scenery, that is its background, so an object that goes leaves no hole."""
    background = mode_image(images, scenery)
    _clear_copies(background, mode_image(images, np.ones(images.shape, bool)), settings)
    clear_islands(background, settings)
    return background


def _clear_copies(background: np.ndarray, usual: np.ndarray, settings: TeacherSettings) -> None:
    """Paint the ground over the copies of a shape that has gone somewhere, such as pills that were never eaten."""
    regions = FlatRegions.of(usual, settings)
    around = regions.surroundings()
    shapes = [tuple(shape) for shape in np.column_stack([regions.colors, regions.areas, regions.sizes]).tolist()]
    gone = np.flatnonzero((around >= 0) & (regions.shares(background != usual) >= _ERODED_SHARE))
    known = {shapes[region] for region in gone}
    for region in np.flatnonzero(around >= 0):
        if shapes[region] in known:
            background[regions.labels == region] = regions.colors[around[region]]
