"""The slot table, and which slot a new object gets.

It looks at classes, positions and scores, never at the order of the detections, so every source fills slots alike.
"""

import numpy as np

from ocperception.core.kernel import kernel, subkernel

# Columns of the slot table. The first seven follow `core.schema.FEATURES`.
PRESENT, X, Y, DX, DY, W, H, SCORE, UNSEEN, STATE, COURSE_X, COURSE_Y, SIGHTINGS, SOURCE_ID, SHOT_SPEED = range(15)
DRIFT_X, DRIFT_Y, PACE, SHIFT_X, SHIFT_Y = range(15, 20)
COLUMNS = 20
EMPTY, ALIVE, DORMANT = range(3)
"""A dormant track is out of the vector and its slot is free, but its object may still come back."""
NOBODY = -1


@subkernel
def reads_before(points: np.ndarray, first: int, second: int) -> bool:
    if points[first, 1] != points[second, 1]:
        return points[first, 1] < points[second, 1]
    return points[first, 0] < points[second, 0]


@kernel
def admit_newcomers(
    table: np.ndarray,
    slot_classes: np.ndarray,
    points: np.ndarray,
    classes: np.ndarray,
    scores: np.ndarray,
    owners: np.ndarray,
) -> int:
    """Seat the remaining detections in reading order. Returns how many found no slot: the lowest scores."""
    waiting = np.ones(len(points), np.bool_)
    room = np.zeros(slot_classes[-1] + 1, np.int64)
    overflow = len(points)
    for slot in range(len(table)):
        if owners[slot] == NOBODY:
            room[slot_classes[slot]] += 1
        else:
            waiting[owners[slot]] = False
            overflow -= 1
    admitted = np.zeros(len(points), np.bool_)
    while True:
        index = _first(waiting, points, classes, scores, room)
        if index == NOBODY:
            break
        waiting[index], admitted[index] = False, True
        room[classes[index]] -= 1
        overflow -= 1
    equal_scores, everyone = np.zeros(len(points), np.float32), np.ones(len(room), np.int64)
    for _ in range(admitted.sum()):
        index = _first(admitted, points, classes, equal_scores, everyone)
        admitted[index] = False
        slot = _vacancy(table, slot_classes, classes[index], owners)
        owners[slot] = index
        table[slot, STATE] = EMPTY
    return overflow


@subkernel
def _first(among: np.ndarray, points: np.ndarray, classes: np.ndarray, scores: np.ndarray, room: np.ndarray) -> int:
    best = NOBODY
    for index in range(len(among)):
        if not among[index] or not room[classes[index]]:
            continue
        if (
            best == NOBODY
            or scores[index] > scores[best]
            or (scores[index] == scores[best] and reads_before(points, index, best))
        ):
            best = index
    return best


@subkernel
def _vacancy(table: np.ndarray, slot_classes: np.ndarray, kind: int, owners: np.ndarray) -> int:
    """The class's first free slot, or else the one whose object has been unseen longest."""
    best = NOBODY
    for slot in range(len(table)):
        if slot_classes[slot] == kind and owners[slot] == NOBODY:
            if table[slot, STATE] != ALIVE:
                return slot
            if best == NOBODY or table[slot, UNSEEN] > table[best, UNSEEN]:
                best = slot
    return best
