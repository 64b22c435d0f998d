"""Improves a tree of a fixed shape. Growing it chose each split before those under it existed."""

from dataclasses import replace

import numpy as np

from ocperception.agents.rules.tree import LEAF, Tree

_THRESHOLDS = 128
"""The most that are tried for a concept."""
_PASSES = 6


def polish(tree: Tree, concepts: np.ndarray, advantages: np.ndarray) -> Tree:
    """Give each node in turn the split or action with the least regret, while the others stay as they are.

    It returns a new tree. `concepts` is (states, concepts) and `advantages` (states, actions).
    """
    tree = replace(tree, **{name: array.copy() for name, array in tree.arrays().items()})
    thresholds = [_thresholds(column) for column in concepts.T]
    bins = np.array(
        [np.searchsorted(own, column) for own, column in zip(thresholds, concepts.T, strict=True)], np.uint8
    )

    def improve(node: int, rows: np.ndarray) -> None:
        if not len(rows):
            return
        if tree.column[node] == LEAF:
            tree.values[node] = advantages[rows].mean(axis=0)
            return
        choices, here = tree.values.argmax(axis=1), concepts[rows]
        low, high = (advantages[rows, choices[tree.leaf_of(here, side[node])]] for side in (tree.low, tree.high))
        goes_low = here[:, tree.column[node]] <= tree.threshold[node]
        matters = low != high
        gains, best = (low - high)[matters], (low - high)[goes_low].sum() + 1e-9
        for column, own in enumerate(bins[:, rows[matters]]):
            totals = np.bincount(own, gains, len(thresholds[column]) + 1).cumsum()[:-1]
            if len(totals) and totals.max() > best:
                best = totals.max()
                tree.column[node], tree.threshold[node] = column, thresholds[column][totals.argmax()]
        goes_low = here[:, tree.column[node]] <= tree.threshold[node]
        improve(tree.low[node], rows[goes_low])
        improve(tree.high[node], rows[~goes_low])

    for _ in range(_PASSES):
        improve(0, np.arange(len(concepts)))
    return tree


def _thresholds(values: np.ndarray) -> np.ndarray:
    """Halfway between neighbouring values, thinned out evenly by rank."""
    distinct = np.unique(values)
    middles = ((distinct[:-1] + distinct[1:]) / 2).round(3)
    if len(middles) <= _THRESHOLDS:
        return middles
    marks = np.searchsorted(middles, np.quantile(values, np.linspace(0, 1, _THRESHOLDS)))
    return middles[np.unique(marks.clip(max=len(middles) - 1))]
