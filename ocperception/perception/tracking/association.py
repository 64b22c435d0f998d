"""Which detection is which track's object, by motion and appearance. Costs are in squared pixels of an Atari frame."""

import math

import numpy as np

from ocperception.core.schema import MAX_JUMP, ObjectClass, SlotSchema
from ocperception.kernels.compiling import reordering_subkernel, subkernel
from ocperception.perception.tracking.formation import CROWD_SLOTS, mark_shift
from ocperception.perception.tracking.persistent import move_cost
from ocperception.perception.tracking.state import (
    ALIVE,
    COURSE_X,
    COURSE_Y,
    DORMANT,
    DX,
    DY,
    EMPTY,
    MATCHED,
    NOBODY,
    SHIFT_X,
    SHIFT_Y,
    SHOT_SPEED,
    SIGHTINGS,
    SOURCE_ID,
    STATE,
    UNSEEN,
    WAITING,
    EnvTracks,
    Step,
    X,
    Y,
    reads_before,
)

PLAIN, PERSISTENT, SHOT, PLAYER_SHOT = range(4)
"""How a class behaves. Persistent objects, such as ghosts, hide and come back; a shot flies straight, and once."""
_INFINITE_BITS = 0x7F800000
_STOP_COST = 0.25
"""Of the squared speed. An object is likelier to have kept its course, which tells apart two that cross."""
_ALIKE, _UNLIKE = 0.04, 0.3
"""The fall in cosine from which appearance costs anything, and at which it costs most."""
_APPEARANCE_COST = 150.0
"""Less than a neighbour 16 pixels away, so that a change of pose never shifts a row of aliens."""
_RETURN_REACH = 8.0
_RETURN_COST = 2 * MAX_JUMP**2 + _APPEARANCE_COST
"""More than any live track pays, so those choose first."""
_PERSISTENT_APPEARANCE_COST = 4 * _RETURN_COST
"""Persistent objects cover each other for long, so there appearance counts more than anything."""
_SLOW_SHOT = 4.0
"""Pixels a step, up to which a shot may seem to pause."""
_LEARNING, _DRIFT = 0.05, 0.003
"""How fast a mean encoding follows a like one, and an unlike one: a ghost that was blue for a while is known again."""


def behaviour(kind: ObjectClass) -> int:
    if kind.role in ("shot", "player_shot"):
        return PLAYER_SHOT if kind.role == "player_shot" else SHOT
    return PERSISTENT if kind.capacity > 1 and kind.hold > 1 else PLAIN


def persistent_classes(schema: SlotSchema) -> dict[str, int]:
    """The size of each."""
    return {kind.name: kind.capacity for kind in schema.classes if behaviour(kind) == PERSISTENT}


def dormancy(kind: ObjectClass) -> int:
    """Steps for which a lost track waits for its object."""
    return {PLAIN: 12, PERSISTENT: 40 * kind.hold}.get(behaviour(kind), 0)


@subkernel
def continue_tracks(tracks: EnvTracks, step: Step) -> None:
    """Give tracks their own object again, cheapest pair first, as `step.owners`."""
    table, classes, owners, costs = tracks.table, step.row_classes, step.owners, step.costs
    first, is_complete = 0, True
    for row in range(len(table)):
        # Only a persistent class that is complete can tell by elimination who has come back.
        is_complete &= step.behaviours[row] == PERSISTENT and table[row, STATE] != EMPTY
        if row + 1 == len(table) or classes[row + 1] != classes[row]:
            if row + 1 - first >= CROWD_SLOTS:
                mark_shift(table[first : row + 1], classes[row], step)
            step.by_class[classes[row]], first, is_complete = is_complete, row + 1, True
    for row in range(len(table)):
        owners[row] = NOBODY
        _find_cheapest(tracks, step, row)
    for row in range(len(table)):
        while costs[row] == 0:  # Still objects, which may be hundreds, need no search for the cheapest pair.
            _claim(tracks, step, row)
    while True:
        row, least = NOBODY, np.float32(np.inf)
        for other in range(len(table)):
            if costs[other] < least:
                row, least = other, costs[other]
        if row == NOBODY:
            break
        _claim(tracks, step, row)
    _trade(tracks, step)
    for row in range(len(table)):
        index = owners[row]
        if index != NOBODY:
            jump = max(abs(step.xs[index] - table[row, X]), abs(step.ys[index] - table[row, Y]))
            if jump > MAX_JUMP * step.scale:
                table[row, STATE] = DORMANT  # How it got there is unknown.


@subkernel
def _claim(tracks: EnvTracks, step: Step, row: int) -> None:
    """Give a track its cheapest object or, if that has been taken, find it the next."""
    index = step.cheapest[row]
    if step.states[index] == MATCHED:
        _find_cheapest(tracks, step, row)
    else:
        step.owners[row], step.states[index], step.costs[row] = index, MATCHED, np.inf


@subkernel
def _trade(tracks: EnvTracks, step: Step) -> None:
    """Two persistent tracks exchange their objects where that lowers the sum of the costs."""
    classes, owners = step.row_classes, step.owners
    for first in range(len(classes)):
        for second in range(first if step.by_class[classes[first]] else 0):
            one, other = owners[first], owners[second]
            if classes[first] == classes[second] and one != NOBODY and other != NOBODY:
                gain = 0.0
                for row, old, new in ((first, one, other), (second, other, one)):
                    gain += _cost(tracks, step, row, old, np.inf)
                    gain -= _cost(tracks, step, row, new, np.inf)
                if gain > 0:
                    owners[first], owners[second] = other, one


@subkernel
def _find_cheapest(tracks: EnvTracks, step: Step, row: int) -> None:
    track, kind, distances = tracks.table[row], step.row_classes[row], step.distances
    x, y, best, best_cost, far = track[X], track[Y], NOBODY, np.inf, np.float32(np.inf)
    count, reach = 0 if track[STATE] == EMPTY else step.count, np.inf
    for index in range(count):
        is_free = (step.states[index] == WAITING) & (step.classes[index] == kind)
        distances[index] = max(abs(step.xs[index] - x), abs(step.ys[index] - y)) if is_free else far
    if track[STATE] == ALIVE and step.behaviours[row] != PERSISTENT:
        # What the nearest object costs tells how far off a cheaper one can be, which rules out most of a crowd.
        nearest = _least(distances[:count])
        if nearest != NOBODY:
            ahead = (track[UNSEEN] + 1) * max(abs(track[DX]), abs(track[DY]))
            best_cost, distances[nearest] = _cost(tracks, step, row, nearest, np.inf), far
            best = nearest if best_cost < np.inf else NOBODY
            reach = ahead + abs(track[SHIFT_X]) + abs(track[SHIFT_Y]) + math.sqrt(best_cost) * step.scale + 1
    near = 0
    for index in range(count):
        near += distances[index] < reach
    for index in range(count if near else 0):
        if distances[index] < reach:
            cost = _cost(tracks, step, row, index, best_cost)
            if cost < best_cost or (cost == best_cost and best != NOBODY and reads_before(step, index, best)):
                best, best_cost = index, cost
    step.cheapest[row], step.costs[row] = best, best_cost


@subkernel
def _least(distances: np.ndarray) -> int:
    """The first of the least, if that is finite. They are ordered like their bits, which can be vectorised."""
    least, first = np.int32(_INFINITE_BITS), np.uint32(NOBODY)
    for index in range(len(distances)):
        least = min(least, np.float32(distances[index]).view(np.int32))
    for index in range(len(distances) if least < _INFINITE_BITS else 0):
        first = min(first, np.uint32(index if np.float32(distances[index]).view(np.int32) == least else NOBODY))
    return np.int32(first)  # type: ignore[return-value]


@subkernel
def _cost(tracks: EnvTracks, step: Step, row: int, index: int, limit: float) -> float:
    """That the detection `index` is the row's object. Infinite if that cannot be, or perhaps if over `limit`."""
    table, behaves, scale, source_id = tracks.table, step.behaviours[row], step.scale, step.source_ids[index]
    steps, alive, has_encodings = table[row, UNSEEN] + 1, table[row, STATE] == ALIVE, step.unit_encodings.shape[1] > 0
    dx, dy = (step.xs[index] - table[row, X]) / scale, (step.ys[index] - table[row, Y]) / scale
    is_complete = step.by_class[step.row_classes[row]]
    is_known = is_complete and (source_id >= 0 or has_encodings)
    if max(abs(dx), abs(dy)) > (MAX_JUMP if alive else _RETURN_REACH) and not is_known:
        return np.inf
    if behaves == PERSISTENT:
        cost = move_cost(table, row, dx, dy, scale)
    elif not alive:
        cost = _RETURN_COST + max(abs(dx), abs(dy))
    elif behaves >= SHOT and not _flies_on(table, row, dx / steps, dy / steps, step):
        return np.inf
    else:
        speed_x, speed_y = table[row, DX] / scale, table[row, DY] / scale
        stopped = dx**2 + dy**2 + _STOP_COST * (speed_x**2 + speed_y**2)
        cost = min(stopped, (dx - steps * speed_x) ** 2 + (dy - steps * speed_y) ** 2, 2 * MAX_JUMP**2 - 1)
        if table[row, SHIFT_X] or table[row, SHIFT_Y]:
            cost = min(cost, (dx - table[row, SHIFT_X] / scale) ** 2 + (dy - table[row, SHIFT_Y] / scale) ** 2)
    if cost > limit:
        return np.inf
    unlike = 0.0
    if source_id >= 0 and table[row, SOURCE_ID] >= 0:
        unlike = 1.0 * (source_id != table[row, SOURCE_ID])
    elif has_encodings:
        excess = _cosine_distance(tracks.mean_encodings[row], step.unit_encodings[index]) - _ALIKE
        unlike = min(max(excess / (_UNLIKE - _ALIKE), 0), 1)
    if behaves != PERSISTENT:
        return cost + _APPEARANCE_COST * unlike
    # Until all have been seen, one that looks different is another member.
    return np.inf if unlike == 1 and not is_complete else cost + _PERSISTENT_APPEARANCE_COST * unlike


@subkernel
def _flies_on(table: np.ndarray, row: int, dx: float, dy: float, step: Step) -> bool:
    """Whether a shot can have made this step. If not, it is another shot."""
    kind, player, scale = step.behaviours[row], step.player, step.scale
    course_x, course_y = table[row, COURSE_X] / scale, table[row, COURSE_Y] / scale
    speed = length(course_x, course_y)
    if speed > 0:
        along, aside = (dx * course_x + dy * course_y) / speed, abs(dx * course_y - dy * course_x) / speed
        least = -1.0 if speed <= _SLOW_SHOT else 0.2 * speed
        return least <= along <= 2.5 * speed + _SLOW_SHOT and aside <= _SLOW_SHOT + 0.35 * speed
    # It has been seen once, so all that is known is that it should fly much as the row's last shot did.
    usual = table[row, SHOT_SPEED] / scale
    if usual >= 1 and length(dx, dy) > 2 * usual + _SLOW_SHOT:
        return False
    if kind != PLAYER_SHOT or player == NOBODY or table[player, STATE] != ALIVE or table[row, SIGHTINGS] > 1:
        return True
    away_x, away_y = table[row, X] - table[player, X], table[row, Y] - table[player, Y]
    before = length(away_x, away_y) / scale
    return length(away_x / scale + dx, away_y / scale + dy) - before >= 0.7 * usual - 2


@subkernel
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@reordering_subkernel
def _cosine_distance(first: np.ndarray, second: np.ndarray) -> float:
    shared = np.float32(0)
    for axis in range(len(second)):
        shared += first[axis] * second[axis]
    return 1 - shared  # type: ignore[return-value]


@reordering_subkernel
def normalize(encoding: np.ndarray) -> None:
    squares = np.float32(1e-12)
    for axis in range(len(encoding)):
        squares += encoding[axis] * encoding[axis]
    scale = np.float32(1) / math.sqrt(squares)
    for axis in range(len(encoding)):
        encoding[axis] *= scale


@subkernel
def update_mean(mean: np.ndarray, encoding: np.ndarray, sightings: float) -> None:
    alike = sightings == 1 or _cosine_distance(mean, encoding) < _UNLIKE
    rate = np.float32(max(1 / sightings, _LEARNING) if alike else _DRIFT)
    for axis in range(len(encoding)):
        mean[axis] += rate * (encoding[axis] - mean[axis])
    normalize(mean)
