"""How much of what moves on the screen no known object accounts for.

What moves is told by the edges that appear between two steps. A flash leaves all edges where they are, and those of the
Atari's scenery lie on every fourth column, which are left out.
"""

import numpy as np

from ocperception.kernels.colors import color_at
from ocperception.kernels.compiling import subkernel

ROW_STRIDE, _BLOCK = 2, 4
_MARGIN = 2
_OLD, _NEW, _ACCOUNTED = 1, 2, 3
_FEWEST = 4


def edge_map(frame_size: tuple[int, int]) -> np.ndarray:
    return np.zeros((-(-frame_size[0] // ROW_STRIDE), frame_size[1]), np.uint8)


@subkernel
def note_edges(edges: np.ndarray, frame: np.ndarray, area: np.ndarray, scale: int) -> None:
    """Mark the edges of `frame` in `area`, as new where `edges` had none. The frame may be `scale` times as large."""
    for row in range(int(area[1]) // ROW_STRIDE, min(int(area[3]) // ROW_STRIDE, len(edges))):
        y, marks, first = row * ROW_STRIDE * scale, edges[row], int(area[0]) + 1
        left = color_at(frame, y, min(first - 1, len(marks) - 1) * scale)
        for x in range(np.uint64(first), np.uint64(min(int(area[2]), len(marks)))):
            here = color_at(frame, y, x * np.uint64(scale))
            marks[x], left = (_OLD if marks[x] else _NEW) * ((x % np.uint64(_BLOCK) != 0) & (here != left)), here


@subkernel
def account_for(edges: np.ndarray, box: np.ndarray) -> None:
    for row in range(
        max(int(box[1]) - _MARGIN, 0) // ROW_STRIDE, min((int(box[3]) + _MARGIN) // ROW_STRIDE + 1, len(edges))
    ):
        for x in range(max(int(box[0]) - _MARGIN, 0), min(int(box[2]) + _MARGIN + 1, edges.shape[1])):
            if edges[row, x] == _NEW:
                edges[row, x] = _ACCOUNTED


@subkernel
def missing_share(edges: np.ndarray) -> float:
    """Of the new edges; -1 if there are too few to tell."""
    missing = accounted = 0
    for row in range(len(edges)):
        for x in range(edges.shape[1]):
            missing += edges[row, x] == _NEW
            accounted += edges[row, x] == _ACCOUNTED
    return missing / (missing + accounted) if missing + accounted >= _FEWEST else -1.0
