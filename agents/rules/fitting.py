"""From states and a teacher's action values to a small tree that loses little value."""

import numpy as np

from ocperception.agents.rules.polishing import polish
from ocperception.agents.rules.tree import LEAF, Tree

_OVERGROWTH = 4
_LEAST_STATES = 10
"""In a leaf that is grown."""
_SOFTNESS = 0.25
"""Actions within about this share of a state's stake count as good choices too."""


def fit_tree(concepts: np.ndarray, values: np.ndarray, leaves: int, seed: int) -> Tree:
    """Grow a larger tree towards the teacher's choices, keep the part that has the least regret, and polish that.

    `concepts` is (states, concepts) and `values` (states, actions). `seed` breaks ties between splits.
    """
    advantages = values - values.max(axis=1, keepdims=True)
    small = _pruned(_grown(concepts, advantages, _OVERGROWTH * leaves, seed), concepts, advantages, leaves)
    return _pruned(polish(small, concepts, advantages), concepts, advantages, leaves)  # Some splits may be idle now.


def _grown(concepts: np.ndarray, advantages: np.ndarray, leaves: int, seed: int) -> Tree:
    from sklearn.tree import DecisionTreeRegressor  # Playing needs no scikit-learn, whose import is slow.

    stakes = 1e-12 - advantages.mean(axis=1)  # What a random action would lose, after VIPER.
    choices = np.exp(advantages / (_SOFTNESS * (stakes + stakes.mean())[:, None] / 2))
    grower = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=_LEAST_STATES, random_state=seed)
    grown = grower.fit(concepts, choices, sample_weight=stakes).tree_
    return Tree(
        column=np.maximum(grown.feature, LEAF),
        threshold=grown.threshold.round(3).astype(np.float32),  # Concepts have two decimals.
        low=grown.children_left,
        high=grown.children_right,
        values=grown.value[..., 0],
    )


def _pruned(tree: Tree, concepts: np.ndarray, advantages: np.ndarray, leaves: int) -> Tree:
    """The subtree with the least regret, by dynamic programming. Of equally good ones it is the smallest."""
    low, high, upwards = tree.low, tree.high, np.flatnonzero(tree.column != LEAF)[::-1]
    ends, totals = tree.leaf_of(concepts), np.zeros((len(low), advantages.shape[1]))
    np.add.at(totals, ends, advantages)
    visits = np.bincount(ends, minlength=len(low))
    for node in upwards:
        totals[node], visits[node] = totals[low[node]] + totals[high[node]], visits[low[node]] + visits[high[node]]

    # For each node and each number of leaves under it: the least regret, and how many of them are on the low side.
    regret, to_low = np.full((len(low), leaves + 1), np.inf), np.zeros((len(low), leaves + 1), int)
    regret[:, 1] = -totals.max(axis=1)
    for node in upwards:
        for count in range(2, leaves + 1):
            options = regret[low[node], 1:count] + regret[high[node], count - 1 : 0 : -1]
            regret[node, count], to_low[node, count] = options.min(), options.argmin() + 1

    kept, children = [(0, int(np.argmax(regret[0] <= regret[0].min() * (1 + 1e-9))))], []
    for index, (node, count) in enumerate(kept):
        while count > 1 and not visits[[low[node], high[node]]].all():  # All states go one way here.
            node, count = (
                (low[node], to_low[node, count]) if visits[low[node]] else (high[node], count - to_low[node, count])
            )
        kept[index] = node, count
        children.append(len(kept) if count > 1 else LEAF)
        if count > 1:
            kept += [(low[node], to_low[node, count]), (high[node], count - to_low[node, count])]
    nodes, first = np.array([node for node, _ in kept]), np.array(children)
    return Tree(
        column=np.where(first == LEAF, LEAF, tree.column[nodes]),
        threshold=np.where(first == LEAF, 0, tree.threshold[nodes]).astype(np.float32),
        low=first,
        high=np.where(first == LEAF, LEAF, first + 1),
        values=(totals[nodes] / visits[nodes, None]).astype(np.float32),
    )
