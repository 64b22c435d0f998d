"""From states and a teacher's action values to the small tree that loses the least value."""

from typing import Any

import numpy as np

from ocperception.agents.rules.tree import LEAF, Tree

_OVERGROWTH = 4
_LEAST_STATES = 10
"""In a leaf."""


def fit_tree(concepts: np.ndarray, values: np.ndarray, leaves: int, seed: int, softness: float = 0.25) -> Tree:
    """Grow a larger tree towards the teacher's choices, and keep the part of it that has the least regret.

    Args:
        concepts: (states, concepts).
        values: (states, actions).
        leaves: The most that the tree may have.
        seed: Breaks ties between splits.
        softness: Actions within about this share of a state's stake count as good choices too.
    """
    from sklearn.tree import DecisionTreeRegressor  # Playing needs no scikit-learn, whose import is slow.

    advantages = values - values.max(axis=1, keepdims=True)
    stakes = -advantages.mean(axis=1)  # What a random action would lose, after VIPER.
    scale = softness * (stakes + stakes.mean())[:, None] / 2 + 1e-12
    grower = DecisionTreeRegressor(
        max_leaf_nodes=_OVERGROWTH * leaves, min_samples_leaf=_LEAST_STATES, random_state=seed
    )
    grower.fit(concepts, np.exp(advantages / scale), sample_weight=stakes + 1e-12)
    visits = grower.decision_path(concepts).T.astype(float)
    totals = visits @ advantages
    return _pruned(grower.tree_, totals, totals / np.asarray(visits.sum(axis=1)), leaves)


def _pruned(grown: Any, totals: np.ndarray, means: np.ndarray, leaves: int) -> Tree:
    """The best subtree, by dynamic programming. Of equally good ones it is the smallest."""
    low, high = grown.children_left, grown.children_right
    # For each node and each number of leaves under it: the least regret, and how many of them are on the low side.
    regret, to_low = np.full((len(low), leaves + 1), np.inf), np.zeros((len(low), leaves + 1), int)
    regret[:, 1] = -totals.max(axis=1)
    for node in np.flatnonzero(low >= 0)[::-1]:
        for count in range(2, leaves + 1):
            options = regret[low[node], 1:count] + regret[high[node], count - 1 : 0 : -1]
            regret[node, count], to_low[node, count] = options.min(), options.argmin() + 1
    kept = [(0, int(np.argmax(regret[0] <= regret[0].min() * (1 + 1e-9))))]
    children = []
    for node, count in kept:
        children.append(len(kept) if count > 1 else LEAF)
        if count > 1:
            kept += [(low[node], to_low[node, count]), (high[node], count - to_low[node, count])]
    nodes, first = np.array([node for node, _ in kept]), np.array(children)
    return Tree(
        column=np.where(first == LEAF, LEAF, grown.feature[nodes]),
        threshold=np.where(first == LEAF, 0, grown.threshold[nodes]).astype(np.float32),
        low=first,
        high=np.where(first == LEAF, LEAF, first + 1),
        values=means[nodes].astype(np.float32),
    )
