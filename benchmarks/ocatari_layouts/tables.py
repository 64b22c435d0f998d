"""Both sides' objects as columns, and which of them are the same."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
from recording import Recording

from ocperception.compat.layout import Layout
from ocperception.compat.traits import Describer, Traits

NEAR = 2
"""Pixels within which two objects agree."""
REACH = 12
"""Pixels within which they may be the same."""
_OTHER_NAME_SHIFT, _LEAST_SHARE = 6, 0.15


def commonest(values: Iterable) -> Any:
    return Counter(values).most_common(1)[0][0]


class Theirs:
    """A row for each of OCAtari's objects, in the order of the steps."""

    def __init__(self, recording: Recording) -> None:
        steps, slots, categories, *boxes, orientations, values = zip(*recording.theirs, strict=True)
        self.steps, self.slots, self.categories = np.array(steps), np.array(slots), np.array(categories)
        self.boxes = np.array(boxes).T
        self.attributes = {"orientation": np.array(orientations, object), "value": np.array(values, object)}
        self.table = recording.table
        length = max(step.length for step in recording.steps)
        if recording.is_ragged:
            self._group_by_category()
            length = sum(self.table.values())
        self.slot_categories = self._usual_categories(length)
        self.table = self.table or dict(Counter(self.slot_categories))

    def _group_by_category(self) -> None:
        most, ranks = dict(self.table), np.zeros_like(self.slots)
        for category in dict.fromkeys(self.categories.tolist()):
            rows = np.flatnonzero(self.categories == category)
            ranks[rows] = np.arange(len(rows)) - np.searchsorted(self.steps[rows], self.steps[rows])
            most.setdefault(category, int(ranks[rows].max()) + 1)
        leader = commonest(self.categories[self.slots == self.slots.min()].tolist())
        most = {leader: most[leader]} | most  # Hero's list begins with the player, though its table does not.
        firsts = dict(zip(most, np.cumsum([0, *most.values()]).tolist(), strict=False))
        last = np.array([most[category] - 1 for category in self.categories.tolist()])
        self.slots = np.array([firsts[category] for category in self.categories.tolist()]) + np.minimum(ranks, last)
        self.table = most

    def _usual_categories(self, length: int) -> list[str]:
        """A slot that was never filled follows the table, as long as that has been right."""
        listed, usual, is_right = Layout.of_table(self.table).categories, [], True
        for slot in range(length):
            own = listed[slot] if slot < len(listed) else None
            if seen := self.categories[self.slots == slot].tolist():
                usual.append(commonest(seen))
                is_right = own in seen
            else:
                usual.append(own if is_right and own else usual[-1] if usual else "NoObject")
        return usual


class Ours(NamedTuple):
    """One class's objects: by step as the drop-in has them, and a row for each."""

    by_step: list[dict[int, Traits]]
    steps: np.ndarray
    tracks: np.ndarray
    traits: np.ndarray


def describe(recording: Recording, joined: Collection[str]) -> dict[str, Ours]:
    shaped = [name for name, meaning in recording.meanings.items() if "ORIENTATION" in meaning]
    described = []
    for step in recording.steps:
        if step.is_first:
            describer = Describer(joined, shaped)
        described.append(describer(step.found, step.looks, recording.frames(step) if shaped else ()))
    classes = {}
    for name in sorted({name for classes in described for name in classes}):
        by_step = [own.get(name, {}) for own in described]
        rows = np.array([(now, track, *row) for now, things in enumerate(by_step) for track, row in things.items()])
        classes[name] = Ours(by_step, rows[:, 0], rows[:, 1], rows[:, 2:])
    return classes


def _close_pairs(ours: Ours, theirs: Theirs, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Our rows, theirs among `rows`, and the shifts between them."""
    steps, pairs = np.arange(len(ours.by_step) + 1), [np.zeros((2, 0), int)]
    own, other = np.searchsorted(ours.steps, steps), np.searchsorted(theirs.steps[rows], steps)
    (xs, ys), (their_xs, their_ys) = ours.traits[:, :2].T, theirs.boxes[rows, :2].T
    for now in np.flatnonzero(np.diff(own) * np.diff(other)):
        left, right = slice(own[now], own[now + 1]), slice(other[now], other[now + 1])
        close = (abs(xs[left, None] - their_xs[right]) <= REACH) & (abs(ys[left, None] - their_ys[right]) <= REACH)
        pairs.append(np.argwhere(close).T + np.array([[own[now]], [other[now]]]))
    mine, yours = np.hstack(pairs)
    return mine, rows[yours], theirs.boxes[rows[yours], :2] - ours.traits[mine, :2]


def _is_best(keys: np.ndarray) -> np.ndarray:
    return np.isin(np.arange(len(keys)), np.unique(keys, return_index=True)[1])


def _lone(steps: np.ndarray) -> np.ndarray:
    _, rows, counts = np.unique(steps, return_index=True, return_counts=True)
    return rows[counts == 1]


def match(ours: Ours, theirs: Theirs, own_category: str | None, open_rows: np.ndarray) -> np.ndarray:
    """For each of our rows, theirs or -1. Another category than the class's own counts if it is often in its place."""
    mine, yours, shifts = _close_pairs(ours, theirs, np.flatnonzero(open_rows | (theirs.categories == own_category)))
    errors = np.full(len(mine), np.inf)
    for category in np.unique(theirs.categories[yours]).tolist():
        own = np.flatnonzero(theirs.categories[yours] == category)
        nearest = own[np.argsort(abs(shifts[own]).sum(axis=1), kind="stable")]
        usual = np.median(shifts[nearest[_is_best(mine[nearest])]], axis=0)
        distances = abs(shifts[own] - usual)
        share = len(np.unique(mine[own[distances.max(axis=1) <= NEAR]])) / len(ours.steps)
        if category == own_category or (share >= _LEAST_SHARE and abs(usual).max() <= _OTHER_NAME_SHIFT):
            errors[own] = distances.sum(axis=1) + (category != own_category)
    order = np.argsort(errors, kind="stable")[: np.isfinite(errors).sum()]
    order = order[_is_best(mine[order]) & _is_best(yours[order])]
    matches = np.full(len(ours.steps), -1)
    matches[mine[order]] = yours[order]
    # Where each side has just one, they are the same, even if OCAtari's formula has drifted.
    rows = np.flatnonzero(theirs.categories == own_category)
    mine, yours = _lone(ours.steps), rows[_lone(theirs.steps[rows])]
    _, own, other = np.intersect1d(ours.steps[mine], theirs.steps[yours], return_indices=True)
    mine, yours = mine[own], yours[other]
    drifted = (matches[mine] < 0) & (abs(ours.traits[mine, :2] - theirs.boxes[yours, :2]).max(axis=1) <= 3 * REACH)
    matches[mine[drifted]] = yours[drifted]
    return matches
