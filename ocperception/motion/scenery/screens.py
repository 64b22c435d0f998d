"""The screens that recur in a game, such as its mazes, each of which may be shown in other colours."""

from dataclasses import dataclass

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.blobs import CLEAR
from ocperception.motion.scenery.flat_regions import SCENERY_SHARE, FlatRegions
from ocperception.motion.settings import TeacherSettings

_AGREEMENT = 0.75
"""Of a colour's pixels, which must have taken one and the same new colour."""
_SAME_SCREEN_SHARE = 0.002
"""Of the pixels. Frames whose scenery differs in fewer show one screen."""
_MAX_SCREENS = 12
_MIN_SCREEN_FRAMES = 8
_STRIDE, _SAMPLE_STRIDE = 7, 4


@dataclass(frozen=True)
class Screen:
    picture: np.ndarray
    """(H, W) packed colours."""
    sample: np.ndarray
    """Into `palette`, or -1, for the pixels that `_sample` takes."""
    palette: np.ndarray
    indices: np.ndarray
    """(H, W) into `palette`."""
    is_main: np.ndarray
    """For each colour, whether it covers too much to be an object's."""

    @classmethod
    def of(cls, picture: np.ndarray, settings: TeacherSettings) -> "Screen":
        regions = FlatRegions.of(picture, settings)
        palette, indices, counts = np.unique(picture, return_inverse=True, return_counts=True)
        is_main = counts >= SCENERY_SHARE * picture.size
        indices = indices.reshape(picture.shape)
        return cls(picture, _sample(indices, regions.is_scenery[regions.labels]), palette, indices, is_main)

    def palette_in(self, image: np.ndarray) -> np.ndarray:
        """Each main colour is replaced by the one that `image` has in its place."""
        return np.where(self.is_main, _majorities(self.indices, self.palette, image), self.palette)

    def in_colors_of(self, image: np.ndarray) -> np.ndarray:
        palette = self.palette_in(image)
        return self.picture if np.array_equal(palette, self.palette) else palette.take(self.indices)


def find_screens(images: np.ndarray, scenery: np.ndarray) -> list[np.ndarray]:
    """The indices of the frames of each recurring screen."""
    alike = _alike(np.stack(list(map(_sample, images, scenery))))
    screens: list[np.ndarray] = []
    while len(screens) < _MAX_SCREENS:
        members = np.flatnonzero(alike[alike.sum(axis=1).argmax()])
        if len(members) < _MIN_SCREEN_FRAMES:
            break
        screens.append(members)
        alike[members] = alike[:, members] = False
    return screens


def shown_screen(screens: list[Screen], image: np.ndarray, scenery: np.ndarray) -> np.ndarray | None:
    """The picture of the screen that an image shows: in its own colours, or else in others, as during a flash."""
    sample = _sample(image, scenery)
    for recolored in (False, True) if screens else ():
        palettes = [screen.palette_in(image) if recolored else screen.palette for screen in screens]
        differences = [
            _difference(sample, np.append(palette, np.int32(CLEAR)).take(screen.sample))
            for palette, screen in zip(palettes, screens, strict=True)
        ]
        if min(differences) < 2 * _SAME_SCREEN_SHARE:
            screen = screens[int(np.argmin(differences))]
            return screen.in_colors_of(image) if recolored else screen.picture
    return None


def _sample(image: np.ndarray, scenery: np.ndarray) -> np.ndarray:
    """Some of an image's pixels in a row. Those that are not `scenery` are `CLEAR`."""
    return np.where(scenery[:, ::_SAMPLE_STRIDE], image[:, ::_SAMPLE_STRIDE], np.int32(CLEAR)).ravel()


@kernel
def _difference(sample: np.ndarray, other: np.ndarray) -> float:
    """The share of the pixels that are scenery in both samples, but of different colours."""
    count = 0
    for index in range(len(sample)):
        count += (sample[index] != CLEAR) & (other[index] != CLEAR) & (sample[index] != other[index])
    return count / len(sample)


@kernel
def _alike(samples: np.ndarray) -> np.ndarray:
    alike = np.empty((len(samples), len(samples)), np.bool_)
    for first in range(len(samples)):
        for second in range(first + 1):
            alike[first, second] = _difference(samples[first], samples[second]) < _SAME_SCREEN_SHARE
            alike[second, first] = alike[first, second]
    return alike


@kernel
def _majorities(indices: np.ndarray, palette: np.ndarray, image: np.ndarray) -> np.ndarray:
    leaders, leads = palette.copy(), np.zeros(len(palette), np.int64)
    for y in range(image.shape[0]):  # Boyer and Moore's vote.
        for x in range(y % _STRIDE, image.shape[1], _STRIDE):
            own = indices[y, x]
            if leads[own] == 0:
                leaders[own] = image[y, x]
            leads[own] += 1 if leaders[own] == image[y, x] else -1
    margins = np.zeros(len(palette))
    for y in range(image.shape[0]):
        for x in range(y % _STRIDE, image.shape[1], _STRIDE):
            margins[indices[y, x]] += (leaders[indices[y, x]] == image[y, x]) - _AGREEMENT
    return np.where(margins > 0, leaders, palette)
