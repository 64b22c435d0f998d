"""The camera's motion: the shift that the edges of the scenery vote for."""

import numpy as np

from ocperception.core.schema import MAX_JUMP, MOTION_UNIT
from ocperception.kernels.colors import color_at
from ocperception.kernels.compiling import step_kernel, subkernel

_EDGES_A_LINE = 16
_LEAST_VOTES = 2
_FASTEST = MAX_JUMP / MOTION_UNIT


@subkernel
def _along(frame: np.ndarray, is_vertical: bool, line: int, place: int) -> int:
    return color_at(frame, place, line) if is_vertical else color_at(frame, line, place)


@step_kernel
def read_shift(
    frame: np.ndarray,
    previous: np.ndarray,
    is_vertical: bool,
    lines: np.ndarray,
    start: int,
    end: int,
    votes: np.ndarray,
) -> int:
    """In pixels, against the scenery's own motion. `votes` gets the edges that fit each shift, from -reach to reach."""
    reach, edges = len(votes) // 2, 0
    for shift in range(len(votes)):
        votes[shift] = 0
    for line in lines:
        before, last = _along(frame, is_vertical, line, start), edges + _EDGES_A_LINE
        for place in range(start + 1, end):
            color = _along(frame, is_vertical, line, place)
            if color != before:
                first = max(place - reach, start + 1)
                pair, old_pair = before << 24 | color, _along(previous, is_vertical, line, first - 1)
                for old_place in range(first, min(place + reach + 1, end)):
                    old_pair = (old_pair & 0xFFFFFF) << 24 | _along(previous, is_vertical, line, old_place)
                    votes[np.uint64(old_place - place + reach)] += old_pair == pair
                before, edges = color, edges + 1
                if edges == last:
                    break
    best = 0
    for size in range(1, reach + 1):
        for shift in (size, -size):
            # A pattern that repeats fits several shifts about as well, of which the least is the likeliest.
            if 8 * votes[reach + shift] > 9 * votes[reach + best]:
                best = shift
    return best if votes[reach + best] >= max(_LEAST_VOTES, edges // 4) else 0  # Otherwise it is another scene.


@step_kernel
def read_camera(
    frame: np.ndarray,
    previous: np.ndarray,
    is_vertical: bool,
    lines: np.ndarray,
    start: int,
    end: int,
    votes: np.ndarray,
    unit: float,
    reading: np.ndarray,
) -> None:
    """The shift in the vector's own units."""
    reading[0] = min(
        max(read_shift(frame, previous, is_vertical, lines, start, end, votes) / unit, -_FASTEST), _FASTEST
    )
