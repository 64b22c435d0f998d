"""Crowds that jump as one. When rows of aliens drop by over half their spacing, each is nearest to the wrong track."""

import math

import numpy as np

from ocperception.kernels.compiling import subkernel
from ocperception.perception.tracking.state import ALIVE, SHIFT_X, SHIFT_Y, STATE, Step, X, Y

CROWD_SLOTS = 10
_STEADY, _FURTHEST, _SLACK = 3.0, 20.0, 1.5
"""Pixels: up to which a move needs no explaining, the longest jump, and how exactly each member must follow it."""
_MOST = 0.75


@subkernel
def mark_shift(table: np.ndarray, kind: int, step: Step) -> None:
    """Give the tracks of one class the jump that most of them have made, or none."""
    leader, alive, scale = -1, 0, step.scale
    for row in range(len(table)):
        table[row, SHIFT_X] = table[row, SHIFT_Y] = 0
        if table[row, STATE] == ALIVE:
            leader, alive = row if leader < 0 else leader, alive + 1
    if alive < 2 or _is_taken(table[leader, X], table[leader, Y], _STEADY * scale, kind, step):
        return
    steady = 0  # If only the leader has gone, a jump by one column would fit nearly as well as none.
    for row in range(len(table)):
        if table[row, STATE] == ALIVE:
            steady += _is_taken(table[row, X], table[row, Y], _STEADY * scale, kind, step)
    best, best_x, best_y = max(_MOST * alive, steady), 0.0, 0.0
    for index in range(step.count):
        dx, dy = step.xs[index] - table[leader, X], step.ys[index] - table[leader, Y]
        if step.classes[index] == kind and max(abs(dx), abs(dy)) <= _FURTHEST * scale:
            followers = -1e-3 * math.sqrt(dx * dx + dy * dy) / scale  # The shorter jump wins a tie.
            for row in range(len(table)):
                if table[row, STATE] == ALIVE:
                    x, y = table[row, X] + dx, table[row, Y] + dy
                    followers += _is_taken(x, y, _SLACK * scale, kind, step)
            if followers > best:
                best, best_x, best_y = followers, dx, dy
    for row in range(len(table)):
        table[row, SHIFT_X], table[row, SHIFT_Y] = best_x, best_y


@subkernel
def _is_taken(x: float, y: float, reach: float, kind: int, step: Step) -> bool:
    taken = False
    for index in range(step.count):
        taken |= (step.classes[index] == kind) & (max(abs(step.xs[index] - x), abs(step.ys[index] - y)) <= reach)
    return taken
