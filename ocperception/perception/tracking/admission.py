"""Which new objects get a track. It goes by scores and places, never by the order in which a source lists them."""

import numpy as np

from ocperception.kernels.compiling import subkernel
from ocperception.perception.tracking.state import (
    ADMITTED,
    ALIVE,
    EMPTY,
    MATCHED,
    NOBODY,
    STATE,
    UNSEEN,
    WAITING,
    Step,
    reads_before,
)


@subkernel
def admit_newcomers(table: np.ndarray, step: Step) -> int:
    """Give the remaining detections rows, in reading order. Returns how many found none: the lowest scores."""
    room, overflow = step.by_class, step.count
    for kind in range(len(room)):
        room[kind] = 0
    for row in range(len(table)):
        room[step.row_classes[row]] += step.owners[row] == NOBODY
        overflow -= step.owners[row] != NOBODY
    for state in range(WAITING, MATCHED if overflow else WAITING):
        while True:
            index = _first(step, state)
            if index == NOBODY:
                break
            step.states[index] = state + 1
            if state == WAITING:
                room[step.classes[index]] -= 1
                overflow -= 1
            else:
                row = _vacancy(table, step, step.classes[index])
                step.owners[row], table[row, STATE] = index, EMPTY
    return overflow


@subkernel
def _first(step: Step, state: int) -> int:
    """Of those that wait and have room, the most confident; of the admitted, the first in reading order."""
    best = NOBODY
    for index in range(step.count):
        if step.states[index] != state or (state == WAITING and not step.by_class[step.classes[index]]):
            continue
        is_tie = state == ADMITTED or step.scores[index] == step.scores[best]
        if best == NOBODY or (reads_before(step, index, best) if is_tie else step.scores[index] > step.scores[best]):
            best = index
    return best


@subkernel
def _vacancy(table: np.ndarray, step: Step, kind: int) -> int:
    """The class's first free row, or else the one whose object has been unseen longest."""
    best = NOBODY
    for row in range(len(table)):
        if step.row_classes[row] == kind and step.owners[row] == NOBODY:
            if table[row, STATE] != ALIVE:
                return row
            if best == NOBODY or table[row, UNSEEN] > table[best, UNSEEN]:
                best = row
    return best
