"""A decision tree as parallel arrays."""

from dataclasses import dataclass, fields

import numpy as np

LEAF = -1
MAX_LEAVES = 256


@dataclass(frozen=True, eq=False, kw_only=True)
class Tree:
    """One entry a node, with the root first and each node before its children."""

    column: np.ndarray
    """The concept that a node tests, or `LEAF`."""
    threshold: np.ndarray
    low: np.ndarray
    """The child for values up to the threshold."""
    high: np.ndarray
    values: np.ndarray
    """(nodes, actions): how much the teacher liked each action there. A leaf takes its best."""

    @property
    def leaves(self) -> int:
        return int(np.sum(self.column == LEAF))

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def leaf_of(self, concepts: np.ndarray, start: int = 0) -> np.ndarray:
        """The node at which each row of (B, concepts) ends."""
        rows, nodes = np.arange(len(concepts)), np.full(len(concepts), start)
        while len(rows := rows[self.column[nodes[rows]] != LEAF]):
            at = nodes[rows]
            nodes[rows] = np.where(concepts[rows, self.column[at]] <= self.threshold[at], self.low[at], self.high[at])
        return nodes

    def values_of(self, concepts: np.ndarray) -> np.ndarray:
        """(B, actions)."""
        return self.values[self.leaf_of(concepts)]

    def check(self, concepts: int, actions: int) -> None:
        """Refuse stored arrays that are no tree over that many concepts and actions."""
        nodes, links = len(self.column), (self.column, self.low, self.high)
        shapes = [own.shape for own in (*links, self.threshold, self.values)]
        if shapes != [(nodes,)] * 4 + [(nodes, actions)] or any(own.dtype.kind != "i" for own in links):
            raise ValueError(f"the tree's arrays do not fit each other and {actions} actions")
        splits = np.flatnonzero(self.column != LEAF)
        children = np.concatenate([self.low[splits], self.high[splits]])
        is_tree = sorted(children) == list(range(1, nodes)) and (children > np.tile(splits, 2)).all()
        if not is_tree or not 1 <= self.leaves <= MAX_LEAVES:
            raise ValueError(f"the nodes do not form a tree of 1 to {MAX_LEAVES} leaves")
        if not np.isin(self.column, range(LEAF, concepts)).all():
            raise ValueError("the tree tests a concept that is not listed")
        if not (np.isfinite(self.threshold).all() and np.isfinite(self.values).all()):
            raise ValueError("the tree holds numbers that are not finite")
