"""Static and glitter, which move more than any object but hold none. All images hold packed colours."""

import numpy as np
from scipy import ndimage

from ocperception.kernels.compiling import kernel

_CELL = 8
_STATIC_SHARE = 0.3
"""Of the cells. A formation that takes a step changes up to a quarter of them."""
_GLITTER_COLORS, _GLITTER_CELLS = 4, 8
"""In each cell, and the cells of a region's height. A striped sprite has as many colours, but is less tall."""


def is_static(new_sprite_pixels: np.ndarray) -> bool:
    """Whether sprites have been drawn anew all over the screen."""
    rows, columns = np.nonzero(new_sprite_pixels)
    cells = np.unique(rows // _CELL * new_sprite_pixels.shape[1] + columns // _CELL)
    return len(cells) * _CELL**2 > _STATIC_SHARE * new_sprite_pixels.size


def find_glitter(image: np.ndarray) -> np.ndarray:
    """Where a tall band has specks of all colours, so that a colour says nothing of what it paints."""
    glitter = np.zeros(image.shape, bool)
    bands = ndimage.label(_edge_colors(image) >= _GLITTER_COLORS, np.ones((3, 3)))[0]
    for rows, columns in ndimage.find_objects(bands):
        glitter[:, _CELL * columns.start : _CELL * columns.stop] |= rows.stop - rows.start >= _GLITTER_CELLS
    return glitter


@kernel
def _edge_colors(image: np.ndarray) -> np.ndarray:
    """For each cell, how many colours begin within a row."""
    counts = np.zeros((-(-image.shape[0] // _CELL), -(-image.shape[1] // _CELL)), np.int64)
    colors = np.empty((*counts.shape, _CELL * _CELL), np.int32)
    for y in range(image.shape[0]):
        for x in range(1, image.shape[1]):
            row, column = y // _CELL, x // _CELL
            if image[y, x] != image[y, x - 1] and image[y, x] not in colors[row, column, : counts[row, column]]:
                colors[row, column, counts[row, column]] = image[y, x]
                counts[row, column] += 1
    return counts
