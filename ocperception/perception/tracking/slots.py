"""The slot table, and which slot a new object gets.

It looks at classes, positions and scores, never at the order of the detections, so every source fills slots alike.
"""

import numpy as np

from ocperception.kernels.block import Block, Flags, FloatRows, Floats, IntRows, Ints
from ocperception.kernels.compiling import subkernel

# Columns of the slot table. The first seven follow `core.schema.FEATURES`.
PRESENT, X, Y, DX, DY, W, H, SCORE, UNSEEN, STATE, COURSE_X, COURSE_Y, SIGHTINGS, SOURCE_ID, SHOT_SPEED = range(15)
DRIFT_X, DRIFT_Y, PACE, SHIFT_X, SHIFT_Y = range(15, 20)
COLUMNS = 20
EMPTY, ALIVE, DORMANT = range(3)
"""A dormant track is out of the vector and its slot is free, but its object may still come back."""
NOBODY = -1
WAITING, ADMITTED, SEATED = range(3)


class Slots(Block):
    """One env's tracks."""

    table: FloatRows
    ids: Ints
    next_id: int
    encodings: FloatRows
    looks: FloatRows
    """The running mean of each track's encodings, at unit length."""


class Step(Block):
    """A schema's rules, and the objects that the tracks of one env are taking."""

    slot_classes: Ints
    behaviours: Ints
    patience: IntRows
    """For each slot, the steps for which a lost object is held, and those for which it may then come back."""
    player: int
    """Its slot, or `NOBODY`."""
    scale: float

    count: int
    xs: Floats
    ys: Floats
    classes: Ints
    scores: Floats
    source_ids: Floats
    looks: FloatRows
    """Encodings at unit length; no columns if the source has none."""

    owners: Ints
    """For each slot, its object."""
    states: Flags
    """For each object, one of `WAITING`, `ADMITTED` and `SEATED`."""
    distances: Floats
    cheapest: Ints
    costs: Floats
    by_class: Ints


@subkernel
def reads_before(step: Step, first: int, second: int) -> bool:
    return step.ys[first] < step.ys[second] if step.ys[first] != step.ys[second] else step.xs[first] < step.xs[second]


@subkernel
def admit_newcomers(table: np.ndarray, step: Step) -> int:
    """Seat the remaining detections in reading order. Returns how many found no slot: the lowest scores."""
    room, overflow = step.by_class, step.count
    for kind in range(len(room)):
        room[kind] = 0
    for slot in range(len(table)):
        room[step.slot_classes[slot]] += step.owners[slot] == NOBODY
        overflow -= step.owners[slot] != NOBODY
    for state in range(WAITING, SEATED if overflow else WAITING):
        while True:
            index = _first(step, state)
            if index == NOBODY:
                break
            step.states[index] = state + 1
            if state == WAITING:
                room[step.classes[index]] -= 1
                overflow -= 1
            else:
                slot = _vacancy(table, step, step.classes[index])
                step.owners[slot], table[slot, STATE] = index, EMPTY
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
    """The class's first free slot, or else the one whose object has been unseen longest."""
    best = NOBODY
    for slot in range(len(table)):
        if step.slot_classes[slot] == kind and step.owners[slot] == NOBODY:
            if table[slot, STATE] != ALIVE:
                return slot
            if best == NOBODY or table[slot, UNSEEN] > table[best, UNSEEN]:
                best = slot
    return best
