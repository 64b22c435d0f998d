"""Finds bars and rows of icons: chains of pixels whose level changes slowly, and explains all that is beside them."""

from collections.abc import Iterator
from dataclasses import replace
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_opening

from ocperception.core.readings import Gauge
from ocperception.motion.scenery.console import is_console
from ocperception.motion.sources.shapes import BACKDROP_SHARE
from ocperception.training.readings.chains import LEAST_FRAMES, Chain, find_chains
from ocperception.training.readings.sample import Sample, packed

_LEAST_STACKS = 48
_MAX_GAUGES, _MAX_PROBES, _MAX_CHAINS = 6, 80, 1500
_RESTLESS = 0.25
"""A pixel's changes within a stack, over its changes between unrelated frames."""
_BESIDE, _EXPLAINED = 3, 0.85
"""The lines on each side whose changing pixels must follow the level, and the share of those that must."""
_MAX_THICKNESS, _BAR_LEVELS = 24, 6
_PARTIAL, _HOLES, _JUMPS = 0.05, 0.03, 0.1
"""The share of frames in which it is partly filled, and those of them in which it has a hole, or jumps."""
_SAME, _SAME_NEARBY = 0.95, 0.7
"""The correlation of two readings of one gauge."""
_TRAVELLERS, _LANE, _LONG_BAR = 16, 21, 16
_ICONS, _RARE_TOP = 6, 0.15
"""A count that is seldom at its highest may go higher in better play, so it gets this many probes."""


class _Candidate(NamedTuple):
    gauge: Gauge
    levels: np.ndarray
    merit: tuple[bool, int, float]


def find_gauges(sample: Sample) -> tuple[Gauge, ...]:
    """Bars first, then counts. Of those that read alike, the finest is kept."""
    if len(sample.frames) < _LEAST_STACKS:
        return ()
    kept: list[_Candidate] = []
    for candidate in sorted(_candidates(sample), key=lambda own: own.merit, reverse=True):
        if not any(_is_same(candidate, other) for other in kept) and not _is_skyline(sample, candidate.gauge):
            kept.append(candidate)
    names = (f"Gauge{letter}" for letter in ascii_uppercase[:_MAX_GAUGES])
    return tuple(replace(own.gauge, found=name, name=name) for name, own in zip(names, kept, strict=False))


def _is_skyline(sample: Sample, gauge: Gauge) -> bool:
    """Whether it runs from one backdrop into another, as from a hill into the sky. Atari's bars share their colours."""
    if is_console(sample.frames.shape[2:4]):
        return False
    images = packed(sample.frames[:: len(sample.frames) // 16, 1])
    colors, counts = np.unique(packed(sample.frames[:, 1, gauge.rows, gauge.columns]), return_counts=True)
    return all((images == color).mean() > BACKDROP_SHARE for color in colors[np.argsort(-counts)[:2]])


def _candidates(sample: Sample) -> Iterator[_Candidate]:
    colors = packed(sample.frames[:, 1])
    restless = sum(packed(ends[0]) != last for ends, last in zip(sample.frames, colors, strict=True))
    others = np.random.default_rng(0).permutation(len(colors))
    varied = sum(own != colors[other] for own, other in zip(colors, others, strict=True))
    steady = (np.asarray(varied) >= LEAST_FRAMES) & (restless <= _RESTLESS * varied)
    in_play = _in_play(sample)
    # The tip of a long bar may pass for an object that travels, but only in a narrow lane.
    steady &= ~binary_opening(in_play, np.ones((_LANE, 1), bool))
    by_pixel = np.stack([colors[:, row].T.copy() for row in range(colors.shape[1])])
    for is_vertical in (False, True):
        lines, calm = (by_pixel.swapaxes(0, 1), steady.T) if is_vertical else (by_pixel, steady)
        chains = [(index, chain) for index, line in enumerate(lines) for chain in find_chains(line, calm[index])]
        for index, chain in sorted(chains, key=lambda pair: -len(pair[1].places))[:_MAX_CHAINS]:
            first = (
                sample.frames[:, 0, chain.places, index] if is_vertical else sample.frames[:, 0, index, chain.places]
            )
            before, shown = (np.equal(own, chain.color) for own in (packed(first).T, lines[index, chain.places]))
            if _is_orderly(before, shown, chain.is_bar) and _stands_alone(lines, index, chain):
                for own in _read(lines, index, chain, is_vertical, sample.in_order):
                    if len(np.unique(own.levels)) >= _LONG_BAR or not in_play[own.gauge.rows, own.gauge.columns].any():
                        yield own


def _in_play(sample: Sample) -> np.ndarray:
    """The rows that objects travel in, as far across as any goes. Bricks, pills and trails vanish in order too."""
    height, width = sample.frames.shape[2:4]
    rows = np.flatnonzero(sample.later >= 0)
    before, after = sample.slots[rows], sample.slots[sample.later[rows]]
    travels = (before[:, 5:] == after[:, 5:]).all(axis=1) & (before[:, 1:3] != after[:, 1:3]).any(axis=1)
    x, y, tall = np.unique(before[travels][:, [1, 2, 6]], axis=0).T
    mask = np.zeros((height, width), bool)
    if len(x):
        crossed = (np.abs(np.arange(height)[:, None] + 0.5 - y) < tall / 2).sum(axis=1) >= _TRAVELLERS
        mask[crossed, max(int(x.min() - width / 8), 0) : int(x.max() + width / 8)] = True
    return mask


def _is_orderly(first: np.ndarray, shown: np.ndarray, is_bar: bool) -> bool:
    """Whether it is often partly filled, and then from one end, and to about the same level throughout a stack."""
    levels = shown.sum(axis=0)
    partial = (levels > 0) & (levels < len(shown))
    if (np.bincount(levels[partial]) >= LEAST_FRAMES).sum() < (_BAR_LEVELS if is_bar else 1):
        return False
    has_holes = (shown[1:] & ~shown[:-1]).any(axis=0)
    jumps = np.abs(first.sum(axis=0) - levels) > (len(shown) // 8 if is_bar else 0)
    return partial.mean() >= _PARTIAL and has_holes[partial].mean() <= _HOLES and jumps[partial].mean() <= _JUMPS


def _stands_alone(lines: np.ndarray, index: int, chain: Chain) -> bool:
    """Whether it is a thin band in which all follows one level. A digit's strokes do not, and a room is not thin."""
    shown = lines[index, chain.places] == chain.color
    order, pitch = np.argsort(shown.sum(axis=0), kind="stable"), abs(chain.places[1] - chain.places[0])
    along = slice(max(chain.places.min() - pitch // 2, 0), chain.places.max() + pitch // 2 + 1)
    beside = lines[max(index - _BESIDE, 0) : index + _BESIDE + 1, along].reshape(-1, len(order)) == chain.color
    totals = beside.sum(axis=1)
    rarer = np.minimum(totals, len(order) - totals)
    beside, totals, rarer = (own[rarer >= LEAST_FRAMES] for own in (beside, totals, rarer))
    # A pixel that follows the level has the colour in just those frames in which the level is highest.
    errors = (beside[:, order] & (np.arange(len(order)) < len(order) - totals[:, None])).sum(axis=1)
    if (errors <= 1 + 0.1 * rarer).mean() < _EXPLAINED:
        return False
    middle = len(shown) // 2
    alike = ((lines[:, chain.places[middle]] == chain.color) != shown[middle]).sum(axis=1)
    return 2 <= (alike <= 0.1 * min(shown[middle].sum(), (~shown[middle]).sum())).sum() <= _MAX_THICKNESS


def _read(lines: np.ndarray, index: int, chain: Chain, is_vertical: bool, in_order: int) -> Iterator[_Candidate]:
    places, seen = chain.places, lines[index, chain.places]
    filled, empty = chain.color, _commonest(seen[seen != chain.color])
    if _is_backwards(lines, index, chain, empty, in_order):
        places, filled, empty = places[::-1], empty, filled
    if not (lines[index, places] == filled).any(axis=1).all():  # Rows of bricks differ in colour.
        return
    places = _extended(lines[index] == filled, places)
    if not chain.is_bar and (lines[index, places[-1]] == filled).mean() < _RARE_TOP:
        places = _with_room(lines[index], places, empty)
    places = places[np.linspace(0, len(places) - 1, min(len(places), _MAX_PROBES)).round().astype(int)]
    seen = lines[index, places]
    # Either colour may flash, or change with the level. The other then gives the smoother reading.
    by_empty, by_filled = (seen != empty).mean(axis=0), (seen == filled).mean(axis=0)
    roughness = [np.abs(np.diff(own)).mean() / own.std() if own.std() else np.inf for own in (by_empty, by_filled)]
    trusts_empty = roughness[0] <= 1.02 * roughness[1]
    levels, color, marks = (by_empty, empty, "empty") if trusts_empty else (by_filled, filled, "filled")
    along, across = tuple(places.tolist()), (index,) * len(places)
    columns, rows = (across, along) if is_vertical else (along, across)
    gauge = Gauge("", None, columns, rows, color, marks)
    if (steps := len(np.unique(levels))) > 2:
        yield _Candidate(gauge, levels, (chain.is_bar, steps, -min(roughness)))


def _commonest(colors: np.ndarray) -> int:
    distinct, counts = np.unique(colors, return_counts=True)
    return int(distinct[counts.argmax()])


def _is_backwards(lines: np.ndarray, index: int, chain: Chain, other: int, in_order: int) -> bool:
    """Whether the chain's colour is the empty one: that of the surroundings, or else the one that creeps forward."""
    across = lines[:, chain.places[len(chain.places) // 2]]
    own, others = across[index] == chain.color, across[index] == other
    votes = 0
    for side in (across[index::-1], across[index:]):
        # The first pixel beyond the gauge is that which no longer changes with it.
        for pixel in side[:_MAX_THICKNESS] if others.any() else ():
            if (color := _commonest(pixel[own])) == _commonest(pixel[others]):
                votes += (color == chain.color) - (color == other)
                break
    changes = np.diff((lines[index, chain.places, :in_order] == chain.color).sum(axis=0))
    return bool((votes or (1 / changes[changes != 0]).sum()) > 0)


def _extended(is_filled: np.ndarray, places: np.ndarray) -> np.ndarray:
    """With the part at its base that play never emptied."""
    pitch, most = places[1] - places[0], 4 * len(places)
    while 0 <= (base := places[0] - pitch) < len(is_filled) and is_filled[base, is_filled[places[0]]].mean() > 0.98:
        places = np.append(base, places)
        if len(places) > most:
            break
    return places


def _with_room(line: np.ndarray, places: np.ndarray, empty: int) -> np.ndarray:
    """With the places for more icons, which are empty whenever the last one is."""
    while len(places) < _ICONS and 0 <= (top := 2 * places[-1] - places[-2]) < len(line):
        if not (is_empty := line[places[-1]] == empty).any() or (line[top, is_empty] == empty).mean() < 0.98:
            break
        places = np.append(places, top)
    return places


def _is_same(one: _Candidate, other: _Candidate) -> bool:
    apart = (
        max(min(mine) - max(theirs), min(theirs) - max(mine))
        for mine, theirs in ((one.gauge.rows, other.gauge.rows), (one.gauge.columns, other.gauge.columns))
    )
    gap, alike = max(apart), abs(np.corrcoef(one.levels, other.levels)[0, 1])
    return gap <= _BESIDE or alike >= (_SAME_NEARBY if gap <= 3 * _BESIDE else _SAME)
