"""Which detection is which track's object, by motion and by looks. Costs are in squared pixels of an Atari frame."""

import re

import numpy as np

from ocperception.core.kernel import kernel, reordering_kernel, subkernel
from ocperception.core.schema import MAX_JUMP, ObjectClass
from ocperception.perception.slots import (
    ALIVE,
    COURSE_X,
    COURSE_Y,
    DORMANT,
    DX,
    DY,
    EMPTY,
    NOBODY,
    SHOT_SPEED,
    SIGHTINGS,
    SOURCE_ID,
    STATE,
    UNSEEN,
    X,
    Y,
    reads_before,
)

PLAIN, CAST, SHOT, PLAYER_SHOT = range(4)
"""How a class behaves. A cast, such as four ghosts, hides and comes back; a shot flies straight and never returns."""
_SHOT_NAME = re.compile(r"((?i:missile|bullet|projectile|torpedo|laser)|(?<![A-Za-z])shot|Shot|SHOT)$")
_STOP_COST = 0.25
"""Of the squared speed. An object is likelier to have kept its course, which tells apart two that cross."""
_SAME_LOOK, _OTHER_LOOK = 0.04, 0.3
"""The fall in cosine from which looks cost anything, and at which they cost most."""
_LOOK_COST = 150.0
"""Less than a neighbour 16 pixels away, so that a change of pose never shifts a row of aliens."""
_RETURN_REACH = 8.0
_RETURN_COST = 2 * MAX_JUMP**2 + _LOOK_COST
"""More than any live track pays, so those choose first."""
_CAST_LOOK_COST = 4 * _RETURN_COST
"""A cast's members cover each other for long, so there looks count more than anything."""
_CAST_FORESIGHT = 3.0
"""Steps for which a hidden member is expected to keep its course."""
_HIDING_COST = 3.0
"""Of two members that fit alike, the one that was seen last is likelier."""
_SLOW_SHOT = 4.0
"""Pixels a step, up to which a shot may seem to pause."""
_LEARNING, _DRIFT = 0.05, 0.003
"""How fast a track's look follows a like one, and an unlike one: a ghost that was blue for a while is known again."""


def behaviour(kind: ObjectClass) -> int:
    if _SHOT_NAME.search(kind.name):
        return PLAYER_SHOT if kind.name.lower().startswith("player") else SHOT
    return CAST if kind.capacity > 1 and kind.hold > 1 else PLAIN


def dormancy(kind: ObjectClass) -> int:
    """Steps for which a lost track waits for its object."""
    return {PLAIN: 12, CAST: 40 * kind.hold}.get(behaviour(kind), 0)


@kernel
def continue_tracks(table: np.ndarray, looks: np.ndarray, rules: tuple, found: tuple, owners: np.ndarray) -> None:
    """Give tracks their own object again, cheapest pair first. `owners` maps slots to detections."""
    slot_classes, behaviours = rules[:2]
    taken = np.zeros(len(found[0]), np.bool_)
    # Only a cast that is complete can tell by elimination who has come back.
    complete = np.ones(slot_classes[-1] + 1, np.bool_)
    for slot in range(len(table)):
        complete[slot_classes[slot]] &= behaviours[slot] == CAST and table[slot, STATE] != EMPTY
    cheapest, costs = np.empty(len(table), np.int64), np.empty(len(table), np.float32)
    for slot in range(len(table)):
        cheapest[slot], costs[slot] = _cheapest(slot, table, looks, rules, found, taken, complete)
    while True:
        slot = int(np.argmin(costs))
        if cheapest[slot] == NOBODY:
            return
        if taken[cheapest[slot]]:
            cheapest[slot], costs[slot] = _cheapest(slot, table, looks, rules, found, taken, complete)
        else:
            owners[slot], taken[cheapest[slot]] = cheapest[slot], True
            x, y = found[0][cheapest[slot], 0] - table[slot, X], found[0][cheapest[slot], 1] - table[slot, Y]
            if max(abs(x), abs(y)) > MAX_JUMP * rules[3]:
                table[slot, STATE] = DORMANT  # How it got there is unknown.
            cheapest[slot], costs[slot] = NOBODY, np.inf


@subkernel
def _cheapest(
    slot: int, table: np.ndarray, looks: np.ndarray, rules: tuple, found: tuple, taken: np.ndarray, complete: np.ndarray
) -> tuple[int, float]:
    slot_classes, behaviours, _, scale = rules
    points, classes, source_ids, encodings = found
    best, best_cost = NOBODY, np.inf
    if table[slot, STATE] == EMPTY:
        return best, best_cost
    steps, kind, alive = table[slot, UNSEEN] + 1, slot_classes[slot], table[slot, STATE] == ALIVE
    ahead_x, ahead_y = steps * table[slot, DX] / scale, steps * table[slot, DY] / scale
    stop_cost = _STOP_COST * (table[slot, DX] ** 2 + table[slot, DY] ** 2) / scale**2
    look_cost = _CAST_LOOK_COST if behaviours[slot] == CAST else _LOOK_COST
    for index in range(len(points)):
        if taken[index] or classes[index] != kind:
            continue
        dx, dy = (points[index, 0] - table[slot, X]) / scale, (points[index, 1] - table[slot, Y]) / scale
        jump = max(abs(dx), abs(dy))
        if behaviours[slot] == CAST:
            has_looks = source_ids[index] >= 0 or encodings.shape[1] > 0
            if not (complete[kind] and has_looks) and jump > (MAX_JUMP if alive else _RETURN_REACH):
                continue
            cost = _cast_cost(dx, dy, table[slot, DX] / scale, table[slot, DY] / scale, steps)
        elif alive and jump <= MAX_JUMP:
            if behaviours[slot] >= SHOT and not _flies_on(table, slot, dx / steps, dy / steps, behaviours[slot], rules):
                continue
            cost = min(dx**2 + dy**2 + stop_cost, (dx - ahead_x) ** 2 + (dy - ahead_y) ** 2, 2 * MAX_JUMP**2 - 1)
        elif not alive and jump <= _RETURN_REACH:
            cost = _RETURN_COST + min(jump, MAX_JUMP)
        else:
            continue
        if cost > best_cost:
            continue
        unlike = 0.0
        if source_ids[index] >= 0 and table[slot, SOURCE_ID] >= 0:
            unlike = 1.0 * (source_ids[index] != table[slot, SOURCE_ID])
        elif encodings.shape[1]:
            excess = _unlikeness(looks, slot, encodings, index) - _SAME_LOOK
            unlike = min(max(excess / (_OTHER_LOOK - _SAME_LOOK), 0), 1)
        if unlike == 1 and behaviours[slot] == CAST and not complete[kind]:
            continue  # It is a member that has not been seen yet.
        cost += look_cost * unlike
        if cost < best_cost or (cost == best_cost and reads_before(points, index, best)):
            best, best_cost = index, cost
    return best, best_cost


@subkernel
def _cast_cost(dx: float, dy: float, speed_x: float, speed_y: float, steps: float) -> float:
    """By the speed that the move would take, so that a member that has long been hidden may be far away."""
    turned = dx**2 + dy**2 + speed_x**2 + speed_y**2
    ahead = min(steps, _CAST_FORESIGHT)
    straight = (dx - ahead * speed_x) ** 2 + (dy - ahead * speed_y) ** 2
    return min(min(turned, straight) / steps**2, _RETURN_COST) + _HIDING_COST * np.log(steps)


@subkernel
def _flies_on(table: np.ndarray, slot: int, dx: float, dy: float, kind: int, rules: tuple) -> bool:
    """Whether a shot can have made this step. If not, it is another shot."""
    _, _, player, scale = rules
    course_x, course_y = table[slot, COURSE_X] / scale, table[slot, COURSE_Y] / scale
    speed = np.hypot(course_x, course_y)
    if speed > 0:
        along, aside = (dx * course_x + dy * course_y) / speed, abs(dx * course_y - dy * course_x) / speed
        least = -1.0 if speed <= _SLOW_SHOT else 0.2 * speed
        return least <= along <= 2.5 * speed + _SLOW_SHOT and aside <= _SLOW_SHOT + 0.35 * speed
    # It has been seen once, so all that is known is that it should fly much as the slot's last shot did.
    usual = table[slot, SHOT_SPEED] / scale
    if usual >= 1 and np.hypot(dx, dy) > 2 * usual + _SLOW_SHOT:
        return False
    if kind != PLAYER_SHOT or player == NOBODY or table[player, STATE] != ALIVE or table[slot, SIGHTINGS] > 1:
        return True
    away_x, away_y = table[slot, X] - table[player, X], table[slot, Y] - table[player, Y]
    before = np.hypot(away_x, away_y) / scale
    return np.hypot(away_x / scale + dx, away_y / scale + dy) - before >= 0.7 * usual - 2


@reordering_kernel
def _unlikeness(looks: np.ndarray, slot: int, encodings: np.ndarray, index: int) -> float:
    """One minus the cosine."""
    shared, squares = np.float32(0), np.float32(1e-12)
    for axis in range(encodings.shape[1]):
        shared += looks[slot, axis] * encodings[index, axis]
        squares += encodings[index, axis] ** 2
    return 1 - shared / np.sqrt(squares)


@reordering_kernel
def remember_look(looks: np.ndarray, slot: int, encodings: np.ndarray, index: int, sightings: float) -> None:
    alike = sightings == 1 or _unlikeness(looks, slot, encodings, index) < _OTHER_LOOK
    rate = np.float32(max(1 / sightings, _LEARNING) if alike else _DRIFT)
    squares = blended = np.float32(1e-12)
    for axis in range(encodings.shape[1]):
        squares += encodings[index, axis] ** 2
    for axis in range(encodings.shape[1]):
        looks[slot, axis] += rate * (encodings[index, axis] / np.sqrt(squares) - looks[slot, axis])
        blended += looks[slot, axis] ** 2
    for axis in range(encodings.shape[1]):
        looks[slot, axis] /= np.sqrt(blended)
