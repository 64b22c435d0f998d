"""Fits what fills the slots of objects that the detector does not report: fixtures, and what RAM keeps out of view."""

from collections import Counter

import numpy as np
from tables import Theirs, commonest
from trees import LEAST_GAIN, choose, fit_shift

from ocperception.compat.fixtures import LEAST_SHOWN
from ocperception.compat.layout import Absence, Fixture
from ocperception.compat.traits import COLUMNS

_PROBES, _LEAST_FRAMES, _MOST_PLACES, _GAUGE_WIDTHS = 4, 3, 8, 8
_MARGIN = 3
_CAUSES = ("missed", "replaced", "peers", "alone")
_ALL = (*_CAUSES, "x", "y", "w", "h", "dx", "dy", "slot")
_PLANS = (_CAUSES, 4), (_ALL, 6), (_ALL, 16), (_ALL, 40)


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
            full = {"value": commonest(theirs.attributes["value"][own[widths == widths.max()]].tolist())}
            fixtures.append(Fixture(slot, category, (x, y, int(widths.max()), h), probes, full, is_gauge=True))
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


def fit_absence(traits: np.ndarray, true: np.ndarray, total: int) -> Absence | None:
    """From the `LOST` traits of a category's empty slots, and OCAtari's boxes there, of which it has `total` in all."""
    is_listed, least = np.isfinite(true[:, 0]), max(LEAST_GAIN / 3 * total, 10)
    if is_listed.sum() < least:
        return None
    boxes, worths = true[is_listed].astype(int), np.where(is_listed, 0.0, -1)
    (x, right_x), (y, right_y) = (
        fit_shift(traits[is_listed], boxes[:, axis], (name, f"course_{name}", f"player_{name}", "screen"), _PLANS)
        for axis, name in enumerate("xy")
    )
    worths[is_listed] = right_x * right_y  # One too many costs as much as one in the right place gains.
    options = np.column_stack([np.zeros(len(traits)), worths])
    listed, gains = choose(traits, (False, True), options, _PLANS, least / 2 / len(traits))
    if listed is False or gains.sum() < least:
        return None
    slots = np.unique(traits[is_listed, COLUMNS["slot"]]).tolist()
    return Absence(slots, commonest(map(tuple, boxes[:, 2:].tolist())), listed, (x, y))
