"""Fits one class's rule. Each choice goes to the simplest candidate that does about best on unseen play."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from tables import NEAR, Ours, Theirs, commonest

from ocperception.compat.layout import FOR_GOOD, NO_SLOT, Rule
from ocperception.compat.seating import Seating
from ocperception.compat.traits import BOX, COURSE, RANKS, SHAPE, TRAITS, Tree, decide
from ocperception.core.schema import LOOKS

_LEAST_GAIN = 0.01
_MOST_ROWS, _SURE_LANES = 12_000, 99
_LOOSE, _FIRM = {"loyalty": 0.5}, {"loyalty": 3}
_PLACE, _POSE = BOX[:2], ("w", "h", *COURSE, "lean", *SHAPE)


def grow(model: Any, traits: np.ndarray, names: Sequence[str], targets: np.ndarray, leaf: Callable) -> Tree:
    """`leaf` makes a leaf of the targets that reach it."""
    chosen = np.random.default_rng(0).permutation(len(traits))[:_MOST_ROWS]
    columns, targets = traits[chosen][:, [TRAITS.index(name) for name in names]], targets[chosen]
    tree, leaves = model.set_params(random_state=0).fit(columns, targets).tree_, model.apply(columns)

    def branch(node: int) -> Tree:
        if tree.children_left[node] < 0:
            return leaf(targets[leaves == node])
        low, high = branch(tree.children_left[node]), branch(tree.children_right[node])
        return low if low == high else [names[tree.feature[node]], int(np.floor(tree.threshold[node])), low, high]

    return branch(0)


def _simplest(candidates: Iterator[tuple[Any, float]], least_gain: float = _LEAST_GAIN) -> Any:
    best, record = None, -1.0
    for candidate, score in candidates:
        if score > record + least_gain:
            best, record = candidate, score
        if record + least_gain >= 1:
            break
    return best


def _tree_for(traits: np.ndarray, targets: np.ndarray, growers: Sequence[Callable], is_right: Callable) -> Tree:
    halves = np.array_split(np.arange(len(targets)), 2)

    def score(grower: Callable) -> float:
        right = 0.0
        for known, new in (halves, halves[::-1]):
            tree, new = grower(traits[known], targets[known]), new[:: len(new) // 1000 + 1]
            right += np.mean(is_right(np.array([decide(tree, row) for row in traits[new].tolist()]), targets[new]))
        return right / 2

    return _simplest(((grower, score(grower)) for grower in growers), _LEAST_GAIN / 2)(traits, targets)


def _closeness(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    return 0.9 * (abs(found - true) <= NEAR) + 0.1 * (found == true)


def _best_shift(shifts: np.ndarray) -> int:
    values, counts = np.unique(shifts, return_counts=True)
    options = np.arange(values[0], values[-1] + 1)
    return int(options[(_closeness(options[:, None], values) @ counts).argmax()])


def fit_shift(traits: np.ndarray, shifts: np.ndarray) -> Tree:
    def tree(names: Sequence[str], leaves: int) -> Callable:
        model = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=5)
        return lambda traits, shifts: grow(model, traits, names, shifts, _best_shift)

    growers = [lambda _, shifts: _best_shift(shifts), tree(_POSE, 6), tree(_PLACE + _POSE, 6), tree(_PLACE + _POSE, 24)]
    # A tree that only gains a pixel is not worth the jitter that it adds to an object's motion.
    return _tree_for(traits, shifts, growers, lambda found, true: abs(found - true) <= NEAR)


def _constant(true: np.ndarray, found: np.ndarray) -> int | None:
    """OCAtari's usual size, unless ours is nearer."""
    usual = commonest(true.tolist())
    return usual if _closeness(usual, true).mean() >= _closeness(found, true).mean() else None


def fit_attribute(traits: np.ndarray, values: np.ndarray) -> Tree:
    def usual(values: np.ndarray) -> Any:
        return commonest(values.tolist())

    def tree(names: Sequence[str], leaves: int) -> Callable:
        model = DecisionTreeClassifier(max_leaf_nodes=leaves, min_samples_leaf=3)
        return lambda traits, values: grow(model, traits, names, values, usual)

    growers = [lambda _, values: usual(values), tree(_POSE, 2), tree(_POSE, 8), tree(_POSE, 48), tree(TRAITS, 16)]
    return _tree_for(traits, values, growers, np.equal)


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
    part = min(1, 4 * _MOST_ROWS / len(slots))
    halves = range(round(middle * part)), range(middle, middle + round((len(firsts) - middle) * part))
    is_late = ours.steps >= middle
    identities = np.cumsum(firsts)[ours.steps] * FOR_GOOD + ours.tracks
    arrives = np.isin(np.arange(len(slots)), np.unique(identities, return_index=True)[1])
    leaves = 8 + 3 * len(np.unique(slots[counts]))

    def claims(names: Sequence[str], rows: np.ndarray) -> Tree:
        model = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=leaves, min_impurity_decrease=0.002)
        return grow(model, ours.traits[rows], names, slots[rows], _shares) if rows.any() else None

    def score(rules: Sequence[Rule]) -> float:
        rows = np.flatnonzero(np.isin(ours.steps, [*halves[0], *halves[1]]))
        seated = np.concatenate([seat(own, ours, firsts, half) for own, half in zip(rules, halves, strict=True)])
        return float(np.mean((seated == slots[rows])[counts[rows]])) if counts[rows].any() else 0

    def candidates() -> Iterator[tuple[Callable[[], Rule], float]]:
        for own in (rule, replace(rule, **_LOOSE) if rule.homes else replace(rule, in_turn=True)):
            yield (lambda own=own: own), score([own, own]) + 2 * _LEAST_GAIN  # These carry over to other levels.
        if rule.homes:
            return
        for names, rows, manners in (
            (_PLACE, counts, (_LOOSE, _FIRM)),
            (_PLACE, counts & arrives, ({"in_turn": True},)),
            (RANKS, counts, (_LOOSE,)),
            ((*_PLACE, *RANKS), counts & arrives, ({},)),
            (LOOKS[:3], counts, ({"loyalty": 1.5},)),
            ((*BOX, "heading", *LOOKS[:3], *RANKS), counts, (_LOOSE, _FIRM)),
        ):
            trees = claims(names, rows & is_late), claims(names, rows & ~is_late)
            for manner in manners:
                own = replace(rule, **manner)
                scored = score([replace(own, claims=tree) for tree in trees])
                yield (lambda own=own, names=names, rows=rows: replace(own, claims=claims(names, rows))), scored

    # Lanes and columns come first, since they do not depend on history.
    for axis in "yx" if len(np.unique(slots[counts])) > 1 and not rule.homes else "":
        lanes = replace(rule, claims=claims([axis], counts), **_LOOSE)
        rows = np.flatnonzero(counts)[:: counts.sum() // 1000 + 1]
        shares = [decide(lanes.claims, ours.traits[row]).get(str(slots[row]), 0) for row in rows]
        if np.mean(shares) >= _SURE_LANES:
            return lanes
    return _simplest(candidates())()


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
        shift=[fit_shift(traits, boxes[:, axis] - traits[:, axis]) for axis in (0, 1)],
        size=[_constant(boxes[:, axis], traits[:, axis]) for axis in (2, 3)],
        attributes={
            name: fit_attribute(traits[has], np.array(theirs.attributes[name][rows[has]].tolist()))
            for name, has in known.items()
            if has.mean() > 0.5
        },
    )
    # A class that RAM does not name may also hold things that OCAtari leaves out.
    return fit_seating(rule, ours, firsts, slots, is_matched | plain.pixel_only)
