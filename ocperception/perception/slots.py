"""The slot rule: which detection goes to which slot.

It looks at classes, positions and scores, never at the order of the detections, so every source fills slots alike.
"""

import numpy as np

from ocperception.perception.kernel import kernel

# Columns of the slot table. The first seven follow `core.schema.FEATURES`.
PRESENT, X, Y, DX, DY, W, H, SCORE, UNSEEN, ALIVE = range(10)
COLUMNS = 10
NOBODY = -1


@kernel
def continue_tracks(
    table: np.ndarray,
    slot_classes: np.ndarray,
    points: np.ndarray,
    classes: np.ndarray,
    owners: np.ndarray,
    reach: float,
) -> None:
    """Give live slots their own object again, closest pair first. `owners` maps slots to detections."""
    taken = np.zeros(len(points), np.bool_)
    nearest = np.empty(len(table), np.int64)
    gaps = np.empty(len(table), np.float32)
    for slot in range(len(table)):
        nearest[slot], gaps[slot] = _nearest(table[slot], slot_classes[slot], points, classes, taken, reach)
    while True:
        slot = int(np.argmin(gaps))
        if nearest[slot] == NOBODY:
            return
        if taken[nearest[slot]]:
            nearest[slot], gaps[slot] = _nearest(table[slot], slot_classes[slot], points, classes, taken, reach)
        else:
            owners[slot] = nearest[slot]
            taken[nearest[slot]] = True
            nearest[slot], gaps[slot] = NOBODY, np.inf


@kernel
def _nearest(
    track: np.ndarray, kind: int, points: np.ndarray, classes: np.ndarray, taken: np.ndarray, reach: float
) -> tuple[int, float]:
    best, best_gap = NOBODY, np.inf
    if not track[ALIVE]:
        return best, best_gap
    steps = track[UNSEEN] + 1
    for index in range(len(points)):
        if taken[index] or classes[index] != kind:
            continue
        dx, dy = points[index, 0] - track[X], points[index, 1] - track[Y]
        if max(abs(dx), abs(dy)) > reach:
            continue
        # An object may have kept its course or stopped; both are equally good matches.
        gap = min(dx**2 + dy**2, (dx - steps * track[DX]) ** 2 + (dy - steps * track[DY]) ** 2)
        if gap < best_gap or (gap == best_gap and _reads_before(points, index, best)):
            best, best_gap = index, gap
    return best, best_gap


@kernel
def _reads_before(points: np.ndarray, first: int, second: int) -> bool:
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
    for slot in range(len(table)):
        if owners[slot] == NOBODY:
            room[slot_classes[slot]] += 1
        else:
            waiting[owners[slot]] = False
    admitted = np.zeros(len(points), np.bool_)
    overflow = 0
    for _ in range(waiting.sum()):
        index = _first(waiting, points, scores)
        waiting[index] = False
        admitted[index] = room[classes[index]] > 0
        overflow += not admitted[index]
        room[classes[index]] -= 1
    equal_scores = np.zeros(len(points), np.float32)
    for _ in range(admitted.sum()):
        index = _first(admitted, points, equal_scores)
        admitted[index] = False
        slot = _vacancy(table, slot_classes, classes[index], owners)
        owners[slot] = index
        table[slot, ALIVE] = 0
    return overflow


@kernel
def _first(among: np.ndarray, points: np.ndarray, scores: np.ndarray) -> int:
    best = NOBODY
    for index in range(len(among)):
        if among[index] and (
            best == NOBODY
            or scores[index] > scores[best]
            or (scores[index] == scores[best] and _reads_before(points, index, best))
        ):
            best = index
    return best


@kernel
def _vacancy(table: np.ndarray, slot_classes: np.ndarray, kind: int, owners: np.ndarray) -> int:
    """The class's first empty slot, or else the one whose object has been unseen longest."""
    best = NOBODY
    for slot in range(len(table)):
        if slot_classes[slot] == kind and owners[slot] == NOBODY:
            if not table[slot, ALIVE]:
                return slot
            if best == NOBODY or table[slot, UNSEEN] > table[best, UNSEEN]:
                best = slot
    return best
