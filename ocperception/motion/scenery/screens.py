"""One screen of a game without its objects, which may be shown in other colours."""

from dataclasses import dataclass

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.scenery.flat_regions import FlatRegions
from ocperception.motion.settings import TeacherSettings

_AGREEMENT = 0.75
"""Of a colour's pixels, which must have taken one and the same new colour."""
_STRIDE = 3


@dataclass(frozen=True)
class Screen:
    picture: np.ndarray
    """(H, W) packed colours."""
    scenery: np.ndarray
    palette: np.ndarray
    indices: np.ndarray
    """(H, W) into `palette`."""
    is_main: np.ndarray
    """For each colour, whether it covers too much to be an object's."""

    @classmethod
    def of(cls, picture: np.ndarray, settings: TeacherSettings) -> "Screen":
        regions = FlatRegions.of(picture, settings)
        palette, indices, counts = np.unique(picture, return_inverse=True, return_counts=True)
        is_main = counts >= settings.scenery_share * picture.size
        return cls(picture, regions.is_scenery[regions.labels], palette, indices.reshape(picture.shape), is_main)

    def in_colors_of(self, image: np.ndarray) -> np.ndarray:
        """The picture, with each main colour replaced by the one that `image` has in its place."""
        palette = np.where(self.is_main, _majorities(self.indices, self.palette, image), self.palette)
        return self.picture if np.array_equal(palette, self.palette) else palette[self.indices]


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
