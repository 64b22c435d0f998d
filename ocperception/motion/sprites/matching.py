"""Where one cut-out sprite fits on another. Images hold packed colours, and `CLEAR` elsewhere."""

import numpy as np

from ocperception.kernels.compiling import kernel
from ocperception.motion.blobs import CLEAR

_MOST_HIDDEN, _MOST_BLURRED = 0.25, 0.1


def pixel_list(colors: np.ndarray) -> np.ndarray:
    """(P, 3) rows of `y, x, colour`, scattered so that a mismatch shows early."""
    rows, columns = np.nonzero(colors != CLEAR)
    pixels = np.stack([rows, columns, colors[rows, columns]], axis=1).astype(np.int32)
    return pixels[np.random.default_rng(0).permutation(len(pixels))]


@kernel
def best_part(
    blob: np.ndarray, unexplained: np.ndarray, pixels: np.ndarray, height: int, width: int
) -> tuple[int, int, int]:
    """The count of pixels newly explained, and `x, y`, of the best place for a sprite wholly inside `blob`.

    Another colour may cover up to half of the sprite, but the background may not show through it.
    """
    best = (0, 0, 0)
    for y in range(blob.shape[0] - height + 1):
        for x in range(blob.shape[1] - width + 1):
            gain = 0
            for index in range(len(pixels)):
                row, column = y + pixels[index, 0], x + pixels[index, 1]
                if blob[row, column] == CLEAR:
                    gain = 0
                    break
                gain += unexplained[row, column] and blob[row, column] == pixels[index, 2]
            if gain > best[0] and 2 * gain >= len(pixels):
                best = (gain, x, y)
    return best


@kernel
def outlined_place(blob: np.ndarray, sprite: np.ndarray, pixels: np.ndarray) -> tuple[int, int]:
    """The `x, y` at which most of a sprite shows with its outline, so that it is no piece of a larger one; or -1."""
    height, width = sprite.shape
    for y in range(blob.shape[0] - height + 1):
        for x in range(blob.shape[1] - width + 1):
            hidden = 0
            for index in range(len(pixels)):
                color = blob[y + pixels[index, 0], x + pixels[index, 1]]
                hidden += len(pixels) if color == CLEAR else color != pixels[index, 2]
                if _MOST_HIDDEN * len(pixels) < hidden:
                    break
            else:
                if _blurred_share(blob, sprite, pixels, x, y) <= _MOST_BLURRED:
                    return x, y
    return -1, -1


@kernel
def _blurred_share(blob: np.ndarray, sprite: np.ndarray, pixels: np.ndarray, x: int, y: int) -> float:
    """Of a sprite's outline, beyond which its own colour goes on."""
    outline = blurred = 0
    for row, column, color in pixels:
        for dy, dx in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            down, across = row + dy, column + dx
            if not (0 <= down < sprite.shape[0] and 0 <= across < sprite.shape[1]) or sprite[down, across] == CLEAR:
                outline += 1
                if 0 <= y + down < blob.shape[0] and 0 <= x + across < blob.shape[1]:
                    blurred += blob[y + down, x + across] == color
    return blurred / outline


@kernel
def best_overlap(sprite: np.ndarray, pixels: np.ndarray, height: int, width: int) -> tuple[int, int, int]:
    """The count of equal pixels, and `x, y`, of the shift that lays another sprite most closely on `sprite`."""
    best = (0, 0, 0)
    spare_y, spare_x = sprite.shape[0] - height, sprite.shape[1] - width
    for y in range(min(spare_y, 0) - 3, max(spare_y, 0) + 4):
        for x in range(min(spare_x, 0) - 3, max(spare_x, 0) + 4):
            equal = 0
            for index in range(len(pixels)):
                row, column = y + pixels[index, 0], x + pixels[index, 1]
                if 0 <= row < sprite.shape[0] and 0 <= column < sprite.shape[1]:
                    equal += sprite[row, column] == pixels[index, 2]
            if equal > best[0]:
                best = (equal, x, y)
    return best
