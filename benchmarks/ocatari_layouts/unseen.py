"""Fits what fills the slots of objects that the detector does not report: fixtures, and what RAM keeps out of view."""

from collections import Counter

import numpy as np
from tables import NEAR, REACH, Theirs, commonest

from ocperception.compat.fixtures import LEAST_SHOWN
from ocperception.compat.layout import FOR_GOOD, Absence, Fixture

_PROBES, _LEAST_FRAMES, _MOST_PLACES, _GAUGE_WIDTHS = 4, 3, 8, 8
_MARGIN = 3
_HOLDS = (0, 1, 2, 4, 8, 16, FOR_GOOD)
_LEAST_GAIN = 0.01


def fit_fixtures(theirs: Theirs, category: str, steps: np.ndarray, frames: np.ndarray) -> list[Fixture]:
    """`frames` are those of `steps`, as 0xRRGGBB. There are no fixtures unless the category keeps to a few places."""
    rows = np.flatnonzero((theirs.categories == category) & np.isin(theirs.steps, steps))
    places = np.column_stack([theirs.slots[rows], theirs.boxes[rows, :2]])
    usual = Counter(map(tuple, places.tolist())).most_common(_MOST_PLACES * len(np.unique(places[:, 0])))
    usual = [(place, count) for place, count in usual if count >= _LEAST_FRAMES]
    if sum(count for _, count in usual) < 0.8 * len(rows):
        return []
    fixtures = []
    for (slot, x, y), _ in usual:
        own = rows[(places == (slot, x, y)).all(axis=1)]
        is_there, widths = np.isin(steps, theirs.steps[own]), theirs.boxes[own, 2]
        w, h = commonest(map(tuple, theirs.boxes[own, 2:].tolist()))
        if len(np.unique(widths)) >= _GAUGE_WIDTHS and None not in theirs.attributes["value"][own]:
            color = commonest(frames[is_there, y + h // 2, x].tolist())
            probes = [(column, y + h // 2, color) for column in range(x, x + widths.max())]
            fixtures.append(Fixture(slot, category, (x, y, int(widths.max()), h), probes, is_gauge=True))
        elif probes := _probes(frames, is_there, (x, y, w, h)):
            values = {name: commonest(column[own].tolist()) for name, column in theirs.attributes.items()}
            values = {name: value for name, value in values.items() if value is not None}
            fixtures.append(Fixture(slot, category, (x, y, w, h), probes, values))
    return fixtures


def _probes(frames: np.ndarray, is_there: np.ndarray, box: tuple[int, int, int, int]) -> list[tuple[int, int, int]]:
    """The pixels in and around a box that best tell whether its object is there; none if they often err."""
    x, y, w, h = box
    ys, xs = np.ogrid[: frames.shape[1], : frames.shape[2]]
    gaps = np.maximum(np.maximum(x - xs, xs - (x + w - 1)), np.maximum(y - ys, ys - (y + h - 1))).ravel()
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(gaps <= _MARGIN))[:400]
    if not len(chosen):
        return []
    ys, xs = np.unravel_index(chosen, frames.shape[1:])
    pixels = frames[:, ys, xs]
    colors = np.sort(pixels[is_there], axis=0)[is_there.sum() // 2]
    matches = pixels == colors
    # A thing that was always there is known by its own pixels, which are not of the background's colour.
    is_own = (gaps[chosen] <= 0) * (1 + (colors != commonest(frames[is_there.argmax(), ::4, ::4].ravel().tolist())))
    weights, best = np.where(is_there, 1.0, -1.0) / is_there.sum(), []
    for _ in range(min(_PROBES, len(chosen))):
        gains = weights @ matches + 0.03 * is_own
        gains[best] = -np.inf
        best.append(gains.argmax())
        weights[~is_there & ~matches[:, best[-1]]] /= 2  # The next should rule out the other frames.
    shows = matches[:, best].sum(axis=1) >= LEAST_SHOWN * len(best)
    if shows[is_there].sum() - shows[~is_there].sum() < is_there.sum() / 3:
        return []
    return np.column_stack([xs, ys, colors])[best].tolist()


def _worth(supposed: np.ndarray, true: np.ndarray) -> float:
    """Boxes are NaN where a slot is empty. To be roughly right is better than to be empty."""
    distances = abs(supposed[:, :2] - true[:, :2]).max(axis=1)
    surplus = np.isfinite(supposed[:, 0]) & np.isnan(true[:, 0])
    return float((distances <= NEAR).sum() + (distances <= REACH).sum() / 4 - surplus.sum())


def fit_absence(seen: np.ndarray, true: np.ndarray, player: np.ndarray, firsts: np.ndarray) -> Absence:
    """From one slot's boxes in each step: ours, OCAtari's, and ours of the first slot."""
    steps, is_unseen = np.arange(len(seen)), np.isnan(seen[:, 0])
    last = np.maximum.accumulate(np.where(~is_unseen | firsts, steps, 0))
    held, ages, true, player = (own[is_unseen] for own in (seen[last], steps - last, true, player * (1, 1, 0, 0)))
    least_gain = max(_LEAST_GAIN * np.isfinite(seen[:, 0]).sum(), 10)
    best, record = Absence(), 0.0
    for hold in _HOLDS:
        supposed = np.where((ages <= hold)[:, None], held, np.nan)
        is_over = np.isnan(supposed[:, :1])
        options = [(Absence(hold), supposed)]
        for name, origin in (("screen", np.zeros_like(player)), ("player", player)):
            rests = (true - origin)[is_over[:, 0]]
            if len(rests := rests[np.isfinite(rests[:, 0])].astype(int)):
                rest = commonest(map(tuple, rests.tolist()))
                if (abs(rests[:, :2] - rest[:2]).max(axis=1) <= NEAR).sum() < is_over.sum() / 2:
                    continue
                options.append((Absence(hold, rest, name), np.where(is_over, origin + rest, supposed)))
        for absence, boxes in options:
            if (worth := _worth(boxes, true)) > record + least_gain:
                best, record = absence, worth
    return best
