"""Grows a layout's trees. Each choice goes to the simplest candidate that does about best on unseen play."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier
from tables import NEAR

from ocperception.compat.traits import COLUMNS, Tree

LEAST_GAIN, _NEIGHBOUR = 0.01, 0.95
MOST_ROWS, _MOST_SHIFTS = 12_000, 24

Plan = tuple[Sequence[str], int]
"""The traits that a tree may ask about, and its most leaves."""


def grow(traits: np.ndarray, labels: np.ndarray, plan: Plan, leaf: Callable, **limits: float) -> Tree:
    """A tree that tells the labels apart. `leaf` makes a leaf of the numbers of the rows that reach it."""
    names, chosen = plan[0], np.random.default_rng(0).permutation(len(traits))[:MOST_ROWS]
    columns = traits[chosen][:, [COLUMNS[name] for name in names]]
    model = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=plan[1], random_state=0, **limits)
    tree, leaves = model.fit(columns, labels[chosen]).tree_, model.apply(columns)

    def branch(node: int) -> Tree:
        if tree.children_left[node] < 0:
            return leaf(chosen[leaves == node])
        low, high = branch(tree.children_left[node]), branch(tree.children_right[node])
        return low if low == high else [names[tree.feature[node]], int(np.floor(tree.threshold[node])), low, high]

    return branch(0)


def simplest(candidates: Iterator[tuple[Any, float]], least_gain: float = LEAST_GAIN, most: float = 1) -> Any:
    best, record = None, -np.inf
    for candidate, score in candidates:
        if score > record + least_gain:
            best, record = candidate, score
        if record + least_gain >= most:
            break
    return best


def _choices(tree: Tree, traits: np.ndarray) -> np.ndarray:
    if not isinstance(tree, list):
        return np.full(len(traits), tree)
    return np.where(traits[:, COLUMNS[tree[0]]] <= tree[1], _choices(tree[2], traits), _choices(tree[3], traits))


def _with_leaves(tree: Tree, options: Sequence) -> Tree:
    return [*tree[:2], *(_with_leaves(own, options) for own in tree[2:])] if isinstance(tree, list) else options[tree]


def choose(
    traits: np.ndarray, options: Sequence, worths: np.ndarray, plans: Sequence[Plan], least_gain: float = LEAST_GAIN / 2
) -> tuple[Tree, np.ndarray]:
    """A tree whose leaves are options, and what each row gains by it where the tree has not seen that row's part.

    `worths` has a column for each option. Of options that are worth the same, the first is taken.
    """
    parts = np.arange(len(traits)) * 4 // len(traits)
    labels = np.where(worths.max(axis=1) > worths.min(axis=1), worths.argmax(axis=1), -1)

    def tree(plan: Plan | None, rows: np.ndarray) -> Tree:
        def best(own: Any) -> int:
            return int(worths[rows[own]].sum(axis=0).argmax())

        return grow(traits[rows], labels[rows], plan, best, min_samples_leaf=3) if plan and len(rows) else best(...)

    def tried(plan: Plan | None) -> tuple[tuple[Plan | None, np.ndarray], float]:
        gains = np.zeros(len(traits))
        for part in range(4):
            new = np.flatnonzero(parts == part)
            gains[new] = worths[new, _choices(tree(plan, np.flatnonzero(parts != part)), traits[new])]
        return (plan, gains), gains.mean()

    plan, gains = simplest(map(tried, (None, *plans)), least_gain, worths.max(axis=1).mean())
    return _with_leaves(tree(plan, np.arange(len(traits))), options), gains


def closeness(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    return 0.9 * (abs(found - true) <= NEAR) + 0.1 * (found == true)


def _best_shift(shifts: np.ndarray) -> tuple[int, float]:
    values, counts = np.unique(shifts, return_counts=True)
    options = np.arange(values[0], values[-1] + 1)
    worths = closeness(options[:, None], values) @ counts
    return int(options[worths.argmax()]), worths.max()


def fit_shift(
    traits: np.ndarray, true: np.ndarray, origins: Sequence[str], plans: Sequence[Plan]
) -> tuple[Tree, np.ndarray]:
    """To one coordinate of OCAtari's. The first origin is the object's own, and serves the usual case."""
    shifts = {name: true - (name != "screen") * traits[:, COLUMNS.get(name, 0)] for name in origins}
    covers: list[tuple[str, int]] = []
    is_open = np.ones(len(true), bool)
    while is_open.any() and len(covers) < _MOST_SHIFTS:
        bests = {name: _best_shift(shifts[name][is_open]) for name in (origins if covers else origins[:1])}
        name = max(bests, key=lambda name: bests[name][1])
        covers.append((name, bests[name][0]))
        is_open &= abs(shifts[name] - bests[name][0]) > NEAR
    # A neighbour must gain clearly, since each further shift adds jitter to an object's motion.
    weights = {(name, shift + step): _NEIGHBOUR for name, shift in covers for step in (-1, 1, -2, 2)}
    weights = dict.fromkeys(covers, 1.0) | {own: weight for own, weight in weights.items() if own not in covers}
    worths = np.column_stack(
        [weight * (abs(shifts[name] - shift) <= NEAR) for (name, shift), weight in weights.items()]
    )
    return choose(traits, [shift if name == origins[0] else {name: shift} for name, shift in weights], worths, plans)
