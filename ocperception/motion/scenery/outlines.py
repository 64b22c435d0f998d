"""Tells an object that touches scenery of its own colour from scenery that the background has wrong."""

import numpy as np

from ocperception.kernels.compiling import kernel


@kernel
def drop_outlineless(moving: np.ndarray, image: np.ndarray, scenery: np.ndarray, max_area: float) -> None:
    """Clear each patch of moving scenery that is too large for an object, or blends in along most of its edge."""
    height, width = image.shape
    seen = np.zeros((height, width), np.bool_)
    for top in range(height):
        for left in range(width):
            if not (moving[top, left] and scenery[top, left]) or seen[top, left]:
                continue
            seen[top, left] = True
            patch, visible, done = [(top, left)], 0, 0
            while done < len(patch):
                y, x = patch[done]
                done += 1
                for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    if not (0 <= row < height and 0 <= column < width):
                        continue
                    if image[row, column] != image[y, x]:
                        visible += 1
                    elif not moving[row, column]:
                        visible -= 1
                    elif not seen[row, column]:
                        seen[row, column] = True
                        patch.append((row, column))
            if visible < 0 or len(patch) > max_area:
                for y, x in patch:
                    moving[y, x] = False
