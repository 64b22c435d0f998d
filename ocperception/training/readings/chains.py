"""Finds runs of pixels along a line that fill in a fixed order: each has a colour only when the one before it has."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

LEAST_FRAMES = 3
"""With a colour, and without it, for a pixel to count as changing."""
_COLORS = 3
_BAR_STEPS = 6
_MIN_PITCH, _MAX_PITCH = 4, 20
_EXCEPTIONS = 0.1


class Chain(NamedTuple):
    places: np.ndarray
    """Along the line, from the one that has the colour most often. They adjoin in a bar; an icon has one."""
    color: int
    is_bar: bool


def find_chains(line: np.ndarray, steady: np.ndarray) -> Iterator[Chain]:
    """`line` has the colours of (places, frames), and `steady` says which places change, but only slowly."""
    candidates = np.flatnonzero(steady)
    if len(candidates) < 2:
        return
    line = line[candidates]
    some = line[:, :: max(line.shape[1] // 48, 1)]
    colors, counts = np.unique(some[some != np.roll(some, some.shape[1] // 2, axis=1)], return_counts=True)
    for color in colors[np.argsort(-counts, kind="stable")[:_COLORS]].tolist():
        shown = np.packbits(line == color, axis=1)
        totals = _count(shown)
        changing = np.minimum(totals, line.shape[1] - totals) >= LEAST_FRAMES
        places, shown, totals = candidates[changing], shown[changing], totals[changing]
        both = _count(shown[1:] & shown[:-1])
        lost, gained = totals[:-1] - both, totals[1:] - both
        yield from _nested(places, lost, gained, color)
        yield from _nested(places[::-1], gained[::-1], lost[::-1], color)


_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).sum(axis=1).astype(np.uint8)


def _count(bits: np.ndarray) -> np.ndarray:
    return _BITS.take(bits).sum(axis=1, dtype=int)


def _nested(places: np.ndarray, lost: np.ndarray, gained: np.ndarray, color: int) -> Iterator[Chain]:
    """`lost` and `gained` count the frames in which only the first, or the second, of two places has the colour."""
    gaps = np.abs(np.diff(places))
    holds = (gained <= 1 + _EXCEPTIONS * lost) & (gaps <= _MAX_PITCH)
    steps = lost > gained
    for first, last in _runs(holds & (gaps == 1), steps, _BAR_STEPS):
        yield Chain(places[first : last + 1], color, True)
    steps = lost >= gained + LEAST_FRAMES
    for first, last in _runs(holds, steps, 1):
        icons = np.split(places[first : last + 1], np.flatnonzero(steps[first:last]) + 1)
        # Icons are alike and evenly spaced: each is the one before it, moved by the same pitch.
        moves = [np.unique(b - a if len(a) == len(b) else []).tolist() for a, b in pairwise(icons)]
        for pitch, run in groupby(enumerate(moves), lambda pair: pair[1]):
            own = [index for index, _ in run]
            # Two that are close together may be a digit's strokes, and those without a gap are bricks.
            least = max(_MIN_PITCH * (2 if len(own) == 1 else 1), len(icons[own[0]]) + 1)
            if len(pitch) == 1 and least <= abs(pitch[0]) <= _MAX_PITCH:
                yield Chain(np.array([icon[len(icon) // 2] for icon in icons[own[0] : own[-1] + 2]]), color, False)


def _runs(links: np.ndarray, steps: np.ndarray, least: int) -> list[list[int]]:
    """The first and last place of each run of links that has enough steps."""
    ends = np.flatnonzero(np.diff(np.concatenate([[0], links, [0]]))).reshape(-1, 2)
    before = np.concatenate([[0], np.cumsum(steps)])
    return ends[before[ends[:, 1]] - before[ends[:, 0]] >= least].tolist()
