"""Which slot a tracked object gets: the free one whose home is nearest.

The rule looks at this step's places alone, so sources that see the same objects fill the same slots, whatever they saw
before. An object that one of them misses leaves a gap, where a sorted list would shift all that follow. Stored agents
depend on every number here: another rule needs another `SlotOrder`.
"""

import numpy as np

from ocperception.core.schema import SlotSchema
from ocperception.kernels.compiling import subkernel
from ocperception.perception.tracking.state import CHANGED, NOBODY, PRESENT, SLOT_OFFSET, Step, X, Y

_GOLDEN_SECTION = (5**0.5 - 1) / 2
_X_WEIGHT = 0.5
"""Most objects travel along rows, and so change slots less often if the way across counts less."""


def slot_homes(schema: SlotSchema) -> np.ndarray:
    """(slots, 2) `x, y`. A class's homes go from top to bottom, and the golden section spreads them evenly across.

    >>> slot_homes(SlotSchema({"Car": 2})).round().tolist()
    [[31.0, 52.0], [129.0, 158.0]]
    """
    if schema.slot_order == "arrival":
        return np.zeros((0, 2))
    capacities = [kind.capacity for kind in schema.classes]
    middles = np.concatenate([np.arange(capacity) + 0.5 for capacity in capacities])
    across, down = (0.5 + (middles - 1) * _GOLDEN_SECTION) % 1, middles / np.repeat(capacities, capacities)
    return np.column_stack([across, down]) * schema.frame_size[::-1]


@subkernel
def fill_slots(table: np.ndarray, step: Step) -> None:
    """Set `step.slot_rows`. A class in which nothing has changed would get the same slots again, and is skipped."""
    first, has_changed = 0, False
    for row in range(len(table)):
        step.slot_rows[row] = NOBODY
        has_changed |= table[row, CHANGED] != 0
        if row + 1 == len(table) or step.row_classes[row + 1] != step.row_classes[row]:
            if has_changed and row > first and len(step.homes):
                _match_homes(table, step, first, row + 1)
            first, has_changed = row + 1, False
    for row in range(len(table)):
        if table[row, PRESENT]:
            step.slot_rows[row + int(table[row, SLOT_OFFSET])] = row


@subkernel
def _match_homes(table: np.ndarray, step: Step, first: int, end: int) -> None:
    """Pair one class's objects and homes, the closest pair first.

    Two that are each other's nearest end up as a pair whatever else happens, so they can be paired at once.
    """
    objects, homes, waiting, free = step.free_objects, step.free_homes, 0, end - first
    for row in range(first, end):
        _put(homes, row - first, step.homes[row, 0] * _X_WEIGHT, step.homes[row, 1], row)
        if table[row, PRESENT]:
            _put(objects, waiting, table[row, X] * _X_WEIGHT, table[row, Y], row)
            waiting += 1
    while waiting:
        chosen, nearest, home = NOBODY, waiting - 1, 0
        while nearest != chosen:
            chosen = nearest
            home = _nearest(homes, free, objects[0, chosen], objects[1, chosen])
            nearest = _nearest(objects, waiting, homes[0, home], homes[1, home])
        table[int(objects[2, chosen]), SLOT_OFFSET] = homes[2, home] - objects[2, chosen]
        waiting, free = waiting - 1, free - 1
        _put(objects, chosen, objects[0, waiting], objects[1, waiting], objects[2, waiting])
        _put(homes, home, homes[0, free], homes[1, free], homes[2, free])


@subkernel
def _put(points: np.ndarray, index: int, x: float, y: float, row: float) -> None:
    points[0, index], points[1, index], points[2, index] = x, y, row


@subkernel
def _nearest(points: np.ndarray, count: int, x: float, y: float) -> int:
    """Of the first `count` points. Of equally near ones, the first in reading order."""
    xs, ys, best, least = points[0], points[1], 0, np.float32(np.inf)
    for index in range(count):
        distance = (xs[index] - x) * (xs[index] - x) + (ys[index] - y) * (ys[index] - y)
        if distance <= least and (distance < least or (ys[index], xs[index]) < (ys[best], xs[best])):
            best, least = index, distance
    return best
