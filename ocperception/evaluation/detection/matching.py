"""Pairs found objects with true ones."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from ocperception.core.boxes import center_divergence

MAX_DIVERGENCE = 0.5
"""A found centre counts if it lies within this share of the true box's diagonal, as in the MOC paper."""


def match_boxes(found: np.ndarray, truth: np.ndarray, among: np.ndarray | bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Indices into `found` and `truth` of as many one-to-one pairs as possible, `among` the pairs that may match."""
    divergence = center_divergence(found, truth)
    allowed = (divergence <= MAX_DIVERGENCE) & among
    rows, columns = linear_sum_assignment(np.where(allowed, divergence, 1e6))
    kept = allowed[rows, columns]
    return rows[kept], columns[kept]
