"""Things that lie still until play reaches them, such as a key or a bell. No motion shows them, but their look does."""

from collections import Counter

import numpy as np

from ocperception.motion.blobs import CLEAR, cut_blobs
from ocperception.motion.scenery.flat_regions import SCENERY_SHARE, FlatRegions
from ocperception.motion.settings import TeacherSettings

MAX_COPIES = 4
"""More copies of a shape are a pattern of the scenery."""
_MIN_PIXELS = 12
_MIN_OWN_COLOR = 0.5
"""Of an island's pixels. One in the colours of the scenery is a wall or a rung."""
_MIN_GROUND = 0.85
"""Of the pixels around it, which have one colour."""


def clear_islands(background: np.ndarray, settings: TeacherSettings) -> None:
    """Paint the ground over each small shape that stands alone on it. `background` holds packed colours."""
    regions = FlatRegions.of(background, settings)
    scenery, (palette, areas) = regions.is_scenery[regions.labels], np.unique(background, return_counts=True)
    widespread = palette[areas >= SCENERY_SHARE * background.size]
    scenery_colors = np.union1d(regions.colors[regions.is_scenery], widespread)
    islands = cut_blobs(background, ~scenery, join_rows=2)  # A door may be drawn in every other row.
    copies = Counter(island.key for island in islands)
    for island in islands:
        inside = island.colors != CLEAR
        if (
            max(inside.shape) > settings.max_still_side
            or inside.sum() < _MIN_PIXELS
            or copies[island.key] > MAX_COPIES
            or np.isin(island.colors[inside], scenery_colors, invert=True).mean() < _MIN_OWN_COLOR
        ):
            continue
        x0, y0, x1, y1 = island.box
        around = np.s_[max(y0 - 1, 0) : y1 + 1, max(x0 - 1, 0) : x1 + 1]
        colors, counts = np.unique(background[around][scenery[around]], return_counts=True)
        if len(counts) and counts.max() >= _MIN_GROUND * counts.sum():
            background[y0:y1, x0:x1][inside] = colors[counts.argmax()]
