"""Finds the lines along which the scenery slides: those whose edges all move by one shift."""

from typing import NamedTuple

import numpy as np
from scipy.stats.contingency import chi2_contingency, crosstab

from ocperception.core.readings import AXES, MAX_REACH, Scroll
from ocperception.perception.readings.camera import read_shift
from ocperception.training.readings.sample import Sample, packed

_STACKS, _STIRRED = 208, 48
"""Those from all over the sample, and those in which most changes outside the boxes."""
_MAX_EDGES, _REACH = 300_000, 12
_LEAST_EDGES, _AGREED = 16, 0.4
"""In a stack that scrolls: the edges that move by its shift, and their share of all that move."""
_LEAST_STACKS, _LEAST_SHARE_BOXED = 6, 0.3
_LONG, _WIDE = 0.3, 0.5
"""Of the frame, along the axis and across it. A logo that scrolls is shorter."""
_PURE, _WANTED_EDGES, _MAX_LINES = 0.6, 48, 24
_LEAST_DEPTH = 6
"""From the first line to the last. A conveyor belt is thinner."""
_REPRODUCED, _CHANCE = 0.6, 0.01


class _Found(NamedTuple):
    scroll: Scroll
    scrolling: np.ndarray
    """For each stack, the edges that moved with it."""


def find_scrolls(sample: Sample) -> dict[str, Scroll]:
    boxed, stirred = np.zeros((len(sample.frames), *sample.frames.shape[2:4]), bool), []
    for stack, (first, last) in enumerate(sample.frames):
        for _, x, y, _, _, width, height in sample.slots[sample.in_last_frame(stack)].tolist():
            left, top = max(int(x - width / 2) - 1, 0), max(int(y - height / 2) - 1, 0)
            boxed[stack, top : int(y + height / 2) + 2, left : int(x + width / 2) + 2] = True
        stirred.append(np.count_nonzero(~boxed[stack].ravel()[np.flatnonzero(first != last) // 3]))
    # Random play may seldom get far enough to scroll.
    chosen = np.union1d(np.arange(len(boxed))[:: -(-len(boxed) // _STACKS)], np.argsort(stirred)[-_STIRRED:])
    colors, boxed = packed(sample.frames[chosen]), boxed[chosen]
    found = {}
    for axis, views in zip(AXES, ((colors, boxed), (colors.swapaxes(2, 3), boxed.swapaxes(1, 2))), strict=True):
        if own := _along(axis, *views, sample, chosen):
            found[axis] = own
    if len(found) == 2:  # A slanted edge that moves along one axis seems to move along the other too.
        weak, strong = sorted(found, key=lambda axis: found[axis].scrolling.sum())
        if (found[strong].scrolling[found[weak].scrolling > 0] > 0).mean() > 0.5:
            del found[weak]
    return {axis: own.scroll for axis, own in found.items()}


def camera_shifts(sample: Sample, stacks: np.ndarray, axis: str, scroll: Scroll) -> np.ndarray:
    """What the reader gives between the ends of these stacks."""
    lines, votes = np.array(scroll.lines, np.int64), np.empty(2 * scroll.reach + 1, np.int64)
    ends = (sample.frames[stack] for stack in stacks)
    return np.array(
        [read_shift(last, first, axis == "y", lines, scroll.start, scroll.end, votes) for first, last in ends]
    )


def _follows(actions: np.ndarray, ways: np.ndarray) -> bool:
    table = crosstab(actions[actions >= 0], ways[actions >= 0]).count if actions.max() >= 0 else np.zeros((0, 0))
    return min(table.shape) > 1 and chi2_contingency(table).pvalue < _CHANCE


def _along(axis: str, colors: np.ndarray, boxed: np.ndarray, sample: Sample, chosen: np.ndarray) -> _Found | None:
    """`colors` is (stacks, ends, lines, places)."""
    count, _, across, along = colors.shape
    edges = np.flatnonzero(colors[:, 1, :, 1:] != colors[:, 1, :, :-1])
    stack, line, place = np.unravel_index(edges[:: len(edges) // _MAX_EDGES + 1], (count, across, along - 1))
    sides = colors[stack, 1, line, place], colors[stack, 1, line, place + 1]

    def fit(rows: np.ndarray, shift: np.ndarray | int) -> np.ndarray:
        old, at = (place[rows] + shift).clip(0, along - 2), (stack[rows], 0, line[rows])
        return (colors[(*at, old)] == sides[0][rows]) & (colors[(*at, old + 1)] == sides[1][rows])

    moved = np.flatnonzero(~fit(np.arange(len(stack)), 0))
    tried = np.array([way * size for size in range(1, _REACH + 1) for way in (1, -1)])
    fits = np.array([fit(moved, shift) for shift in tried])
    # Objects move in formation too. They count only where there is no scenery, and they fill the frame or, like
    # pillars and mountains that are drawn as sprites, move as the player steers.
    free, every = ~boxed[stack, line, place][moved], np.ones(len(moved), bool)
    for counted, least_spread, if_steered in ((free, 0, False), (every, _WIDE * across, False), (every, 0, True)):
        owners = stack[moved[counted]]
        votes = np.array([np.bincount(owners[own], minlength=count) for own in fits[:, counted]])
        best = (votes >= 0.9 * votes.max(axis=0)).argmax(axis=0)  # The least, where a pattern repeats.
        shifts, support = tried[best], votes[best, np.arange(count)]
        scrolls = support >= np.maximum(_LEAST_EDGES, _AGREED * np.bincount(owners, minlength=count))
        sliding = moved[counted & fits[best[stack[moved]], np.arange(len(moved))]]
        for index in np.flatnonzero(scrolls):
            own = sliding[slice(*stack[sliding].searchsorted([index, index + 1]))]
            length, spread = (np.ptp(np.quantile(way[own], [0.1, 0.9])) for way in (place, line))
            scrolls[index] = length >= _LONG * along and spread >= least_spread
        if scrolls.sum() < max(_LEAST_STACKS, _LEAST_SHARE_BOXED * count if least_spread else 0):
            continue
        if if_steered and not _follows(sample.actions[chosen][scrolls], shifts[scrolls] > 0):
            continue
        sliding = sliding[scrolls[stack[sliding]]]
        start, end = np.add(np.quantile(place[sliding], [0.005, 0.995]).astype(int), (0, 2))
        within = scrolls[stack] & (start <= place) & (place < end - 1)
        good, total = np.bincount(line[sliding], minlength=across), np.bincount(line[within], minlength=across)
        pure = np.flatnonzero((good >= _PURE * total) & (good >= 0.1 * good.max()))
        if not len(pure) or np.ptp(pure) < _LEAST_DEPTH:
            continue
        wanted = min(int(_WANTED_EDGES * scrolls.sum() / good[pure].mean()) + 4, _MAX_LINES, len(pure))
        lines = tuple(int(part[(2 * good - total)[part].argmax()]) for part in np.array_split(pure, wanted))
        reach = min(2 * int(np.quantile(np.abs(shifts[scrolls]), 0.97)) + 2, MAX_REACH)
        scroll = Scroll(lines, int(start), int(end), reach)
        if (camera_shifts(sample, chosen[scrolls], axis, scroll) == shifts[scrolls]).mean() < _REPRODUCED:
            continue
        return _Found(scroll, support * scrolls)
    return None
