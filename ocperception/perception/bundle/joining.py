"""Makes one object of the parts in which the network reports a long thing."""

import numpy as np

from ocperception.kernels.compiling import subkernel
from ocperception.perception.tables import KIND, SCORE

_GAP = 2
"""Of the network's pixels."""


@subkernel
def join_parts(rows: np.ndarray, count: int, is_part: np.ndarray, groups: np.ndarray, scale: float) -> int:
    """Join those of an `ObjectTable`'s first `count` rows that touch, if they have one class and either `is_part`.

    It gives the new count. `groups` is room to work in.
    """
    for index in range(count):
        groups[index], own = index, rows[index]
        for earlier in range(index):
            other = rows[earlier]
            if other[KIND] != own[KIND] or not (is_part[index] or is_part[earlier]):
                continue
            gap = max(max(own[0] - other[2], other[0] - own[2]), max(own[1] - other[3], other[1] - own[3]))
            if gap <= _GAP * scale and groups[earlier] != groups[index]:
                low, high = min(groups[earlier], groups[index]), max(groups[earlier], groups[index])
                for member in range(high, index + 1):
                    groups[member] = low if groups[member] == high else groups[member]
    for index in range(count):
        whole, own = rows[groups[index]], rows[index]
        for axis in range(2):
            whole[axis], whole[axis + 2] = min(whole[axis], own[axis]), max(whole[axis + 2], own[axis + 2])
        whole[SCORE] = max(whole[SCORE], own[SCORE])
    kept = 0
    for index in range(count):
        if groups[index] == index:
            for column in range(rows.shape[1]):
                rows[kept, column] = rows[index, column]
            kept += 1
    return kept
