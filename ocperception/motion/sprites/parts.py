"""Things that are longer than a detector can see at once, such as a laser or a rope, are taught in parts.

A part is what the thing has in one cell of the detector's trunk. The classifier joins them again.
"""

import numpy as np

from ocperception.core.architecture import TRUNK_CELL
from ocperception.motion.blobs import CLEAR, Blob

LONGEST_LINE = 24
"""Pixels. A longer line looks the same all along, so that no cell can tell its middle."""
_LINE_WIDTH, _PLAIN_LINE_WIDTH = 2, 4
"""On average. A thin figure of several colours is no line."""
NARROW = 12
"""A thing that is no wider is cut across only."""


def is_long(colors: np.ndarray, longest: int) -> bool:
    if not LONGEST_LINE < (length := max(colors.shape)) <= longest:
        return length > longest
    drawn = colors[colors != CLEAR]
    return len(drawn) <= (_PLAIN_LINE_WIDTH if drawn.min() == drawn.max() else _LINE_WIDTH) * length


def part_boxes(blob: Blob) -> list[tuple[int, int, int, int]]:
    points = np.argwhere(blob.colors != CLEAR)[:, ::-1] + (blob.x, blob.y)
    cells = points // TRUNK_CELL * (np.array(blob.colors.shape[::-1]) > NARROW) @ (1, 1 << 16)
    order = np.argsort(cells, kind="stable")
    starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    corners = np.minimum.reduceat(points[order], starts), np.maximum.reduceat(points[order], starts) + 1
    return list(map(tuple, np.hstack(corners).tolist()))


def overlapping_parts(blob: Blob) -> list[tuple[int, int, int, int]]:
    """For a shape that may tilt. Each part reaches into its neighbours, so that one which is missed leaves no gap."""
    points, sides = np.argwhere(blob.colors != CLEAR)[:, ::-1] + (blob.x, blob.y), np.array(blob.colors.shape[::-1])
    sides[sides.argmin()] = len(points) // sides.max()  # No cell can see the width of the whole box.
    along = points[:, sides > NARROW] + 0.5
    middles = (np.unique(along // TRUNK_CELL, axis=0) + 0.5) * TRUNK_CELL
    parts = (points[(np.abs(along - middle) < TRUNK_CELL).all(axis=1)] for middle in middles)
    return [(*own.min(axis=0).tolist(), *(own.max(axis=0) + 1).tolist()) for own in parts]  # type: ignore[misc]
