"""Fits one class's rule."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from tables import Ours, Theirs, commonest
from trees import LEAST_GAIN, MOST_ROWS, choose, closeness, fit_shift, grow, simplest

from ocperception.compat.layout import FOR_GOOD, NO_SLOT, Rule
from ocperception.compat.seating import Seating
from ocperception.compat.traits import BOX, COLUMNS, COURSE, CROWD, RANKS, SHAPE, SOURCE, TRAITS, Tree, decide
from ocperception.core.schema import LOOKS

_SURE_LANES, _SURPLUS_COST, _YOUNG = 99, 0.5, 8
_LOOSE, _FIRM, _IN_TURN = {"loyalty": 0.5}, {"loyalty": 3}, {"in_turn": True}
_PLACE, _POSE = BOX[:2], ("w", "h", *COURSE, "lean", *SHAPE)
_ALL_OF_ONE = (*_PLACE, *_POSE, "right", "bottom", "age", *SOURCE)
_SHIFT_PLANS = (_POSE, 6), (_ALL_OF_ONE, 6), (_ALL_OF_ONE, 24), (_ALL_OF_ONE, 64)
_ORIGINS = ("x", "right", "screen"), ("y", "bottom", "screen")


def _constant(true: np.ndarray, found: np.ndarray) -> int | None:
    """OCAtari's usual size, unless ours is nearer."""
    usual = commonest(true.tolist())
    return usual if closeness(usual, true).mean() >= closeness(found, true).mean() else None


def fit_attribute(traits: np.ndarray, values: np.ndarray) -> Tree:
    options = [own for own, _ in Counter(values.tolist()).most_common()]
    plans = (_POSE, 2), (_POSE, 8), (_POSE, 48), (TRAITS, 16)
    return choose(traits, options, (values[:, None] == np.array(options)).astype(float), plans)[0]


def fit_listed(traits: np.ndarray, is_matched: np.ndarray) -> Tree:
    """Only young tracks are doubted, so that no lasting object of a later level is hidden."""
    is_young = traits[:, COLUMNS["age"]] <= _YOUNG
    worths = np.column_stack([np.where(is_matched, 1, -_SURPLUS_COST), np.zeros(len(traits))])[is_young]
    plans = (("w", "h"), 4), ((*BOX, "age"), 16)
    tree, _ = choose(traits[is_young], (True, False), worths, plans, LEAST_GAIN / 4 / is_young.mean())
    return ["age", _YOUNG, tree, True] if isinstance(tree, list) else True


def _shares(slots: np.ndarray) -> dict[str, int]:
    shares = {str(slot): round(100 * count / len(slots)) for slot, count in Counter(slots.tolist()).most_common(4)}
    return {slot: share for slot, share in shares.items() if share >= 3} or dict.fromkeys(shares, 1)


def seat(rule: Rule, ours: Ours, firsts: np.ndarray, steps: Sequence[int]) -> np.ndarray:
    """The slot of each of our rows in these steps."""
    seating, slots = Seating(rule), []
    for now in steps:
        seating = Seating(rule) if firsts[now] else seating
        seats = seating.update(ours.by_step[now])
        slots += [seats.get(track, NO_SLOT) for track in ours.by_step[now]]
    return np.array(slots, int)


def fit_seating(rule: Rule, ours: Ours, firsts: np.ndarray, slots: np.ndarray, counts: np.ndarray) -> Rule:
    """`slots` has the right one for each of our rows that `counts`."""
    starts = np.flatnonzero(firsts)[1:]
    middle = starts[abs(starts - len(firsts) / 2).argmin()] if len(starts) else len(firsts) // 2
    # Crowded classes are judged on a part of each half.
    part = min(1, 2 * MOST_ROWS / len(slots))
    halves = range(round(middle * part)), range(middle, middle + round((len(firsts) - middle) * part))
    is_late = ours.steps >= middle
    identities = np.cumsum(firsts)[ours.steps] * FOR_GOOD + ours.tracks
    arrives = np.isin(np.arange(len(slots)), np.unique(identities, return_index=True)[1])
    leaves = 8 + 3 * len(np.unique(slots[counts]))

    opens = ours.traits[:, COLUMNS["class_age"]] == 0

    def claims(names: Sequence[str], rows: np.ndarray, more: int = 1) -> Tree:
        own, plan = slots[rows], (names, more * leaves)
        if not rows.any():
            return None
        return grow(ours.traits[rows], own, plan, lambda some: _shares(own[some]), min_impurity_decrease=0.002)

    def by_start_and_lane(rows: np.ndarray) -> Tree:
        return ["class_age", 0, claims(_PLACE, rows & opens), claims(["y"], rows)]

    def score(rules: Sequence[Rule]) -> float:
        rows = np.flatnonzero(np.isin(ours.steps, [*halves[0], *halves[1]]))
        seated = np.concatenate([seat(own, ours, firsts, half) for own, half in zip(rules, halves, strict=True)])
        return float(np.mean((seated == slots[rows])[counts[rows]])) if counts[rows].any() else 0

    def candidates() -> Iterator[tuple[Callable[[], Rule], float]]:
        turns = [{"in_turn": in_turn, "grace": grace} for grace in (0, 4) for in_turn in (False, True)]
        for own in (replace(rule, **manner) for manner in (({}, _LOOSE) if rule.homes else turns)):
            yield (lambda own=own: own), score([own, own]) + 2 * LEAST_GAIN  # These carry over to other levels.
        if rule.homes:
            return
        for grower, manners in (
            (lambda rows: claims(_PLACE, rows), (_LOOSE, _FIRM)),
            (lambda rows: claims(_PLACE, rows & arrives, 2), (_IN_TURN, _FIRM)),
            (by_start_and_lane, (_IN_TURN,)),
            (lambda rows: claims(RANKS, rows), (_LOOSE,)),
            (lambda rows: claims((*_PLACE, *RANKS), rows & arrives), ({},)),
            (lambda rows: claims((*_PLACE, *CROWD), rows, 4), (_LOOSE, _FIRM)),
            (lambda rows: claims(LOOKS[:3], rows), ({"loyalty": 1.5},)),
            (lambda rows: claims((*BOX, "heading", *LOOKS[:3], *RANKS), rows), (_LOOSE, _FIRM)),
        ):
            trees = grower(counts & is_late), grower(counts & ~is_late)
            for own in (replace(rule, **manner) for manner in manners):
                scored = score([replace(own, claims=tree) for tree in trees])
                yield (lambda own=own, grower=grower: replace(own, claims=grower(counts))), scored

    # Lanes and columns come first, since they do not depend on history.
    for axis in "yx" if len(np.unique(slots[counts])) > 1 and not rule.homes else "":
        lanes = replace(rule, claims=claims([axis], counts), **_LOOSE)
        rows = np.flatnonzero(counts)[:: counts.sum() // 1000 + 1]
        shares = [decide(lanes.claims, ours.traits[row]).get(str(slots[row]), 0) for row in rows]
        if np.mean(shares) >= _SURE_LANES:
            return lanes
    return simplest(candidates())()


def fit_rule(plain: Rule, ours: Ours, theirs: Theirs, matches: np.ndarray, firsts: np.ndarray) -> Rule:
    """`plain` has the class's category and what is known of it beforehand."""
    is_matched = matches >= 0
    rows, traits = matches[is_matched], ours.traits[is_matched]
    boxes, slots = theirs.boxes[rows], np.where(is_matched, theirs.slots[matches], NO_SLOT)
    by_slot = {own: commonest(theirs.categories[matches[slots == own]].tolist()) for own in set(theirs.slots[rows])}
    own_slots = {slot for slot, category in by_slot.items() if category == plain.category}
    known = {name: np.not_equal(values[rows], None) for name, values in theirs.attributes.items()}
    rule = replace(
        plain,
        slots=sorted({*plain.slots, *map(int, own_slots)}),
        categories={str(slot): category for slot, category in sorted(by_slot.items()) if slot not in own_slots},
        listed=fit_listed(ours.traits, is_matched),
        shift=[fit_shift(traits, boxes[:, axis], _ORIGINS[axis], _SHIFT_PLANS)[0] for axis in (0, 1)],
        size=[_constant(boxes[:, axis], traits[:, axis]) for axis in (2, 3)],
        attributes={
            name: fit_attribute(traits[has], np.array(theirs.attributes[name][rows[has]].tolist()))
            for name, has in known.items()
            if has.mean() > 0.5
        },
    )
    # A class that RAM does not name may also hold things that OCAtari leaves out.
    return fit_seating(rule, ours, firsts, slots, is_matched | plain.pixel_only)
