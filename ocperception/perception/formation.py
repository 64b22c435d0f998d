"""Crowds that jump as one. When rows of aliens drop by over half their spacing, each is nearest to the wrong track."""

import numpy as np

from ocperception.core.kernel import subkernel
from ocperception.perception.slots import ALIVE, SHIFT_X, SHIFT_Y, STATE, X, Y

CROWD_SLOTS = 10
_STEADY, _FURTHEST, _SLACK = 3.0, 20.0, 1.5
"""Pixels: up to which a move needs no explaining, the longest jump, and how exactly each member must follow it."""
_MOST = 0.75


@subkernel
def mark_shift(table: np.ndarray, kind: int, points: np.ndarray, classes: np.ndarray, scale: float) -> None:
    """Give the tracks of one class the jump that most of them have made, or none."""
    leader, alive = -1, 0
    for slot in range(len(table)):
        table[slot, SHIFT_X] = table[slot, SHIFT_Y] = 0
        if table[slot, STATE] == ALIVE:
            leader, alive = slot if leader < 0 else leader, alive + 1
    if alive < 2 or _is_taken(table[leader, X], table[leader, Y], _STEADY * scale, kind, points, classes):
        return
    steady = 0  # If only the leader has gone, a jump by one column would fit nearly as well as none.
    for slot in range(len(table)):
        if table[slot, STATE] == ALIVE:
            steady += _is_taken(table[slot, X], table[slot, Y], _STEADY * scale, kind, points, classes)
    best, best_x, best_y = max(_MOST * alive, steady), 0.0, 0.0
    for index in range(len(points)):
        dx, dy = points[index, 0] - table[leader, X], points[index, 1] - table[leader, Y]
        if classes[index] == kind and max(abs(dx), abs(dy)) <= _FURTHEST * scale:
            followers = -1e-3 * np.hypot(dx, dy) / scale  # The shorter jump wins a tie.
            for slot in range(len(table)):
                if table[slot, STATE] == ALIVE:
                    x, y = table[slot, X] + dx, table[slot, Y] + dy
                    followers += _is_taken(x, y, _SLACK * scale, kind, points, classes)
            if followers > best:
                best, best_x, best_y = followers, dx, dy
    for slot in range(len(table)):
        table[slot, SHIFT_X], table[slot, SHIFT_Y] = best_x, best_y


@subkernel
def _is_taken(x: float, y: float, reach: float, kind: int, points: np.ndarray, classes: np.ndarray) -> bool:
    taken = False
    for index in range(len(points)):
        taken |= classes[index] == kind and abs(points[index, 0] - x) <= reach and abs(points[index, 1] - y) <= reach
    return taken
