"""Which detection is which track's object, by motion and by looks. Costs are in squared pixels of an Atari frame."""

import re

import numpy as np

from ocperception.core.kernel import kernel, reordering_kernel, subkernel
from ocperception.core.schema import MAX_JUMP, ObjectClass, SlotSchema
from ocperception.perception.cast import move_cost
from ocperception.perception.formation import CROWD_SLOTS, mark_shift
from ocperception.perception.slots import (
    ALIVE,
    COURSE_X,
    COURSE_Y,
    DORMANT,
    DX,
    DY,
    EMPTY,
    NOBODY,
    SHIFT_X,
    SHIFT_Y,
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
_SLOW_SHOT = 4.0
"""Pixels a step, up to which a shot may seem to pause."""
_LEARNING, _DRIFT = 0.05, 0.003
"""How fast a track's look follows a like one, and an unlike one: a ghost that was blue for a while is known again."""


def behaviour(kind: ObjectClass) -> int:
    if _SHOT_NAME.search(kind.name):
        return PLAYER_SHOT if kind.name.lower().startswith("player") else SHOT
    return CAST if kind.capacity > 1 and kind.hold > 1 else PLAIN


def casts(schema: SlotSchema) -> dict[str, int]:
    """The size of each class that is one."""
    return {kind.name: kind.capacity for kind in schema.classes if behaviour(kind) == CAST}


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
    first = 0
    for slot in range(len(table)):
        complete[slot_classes[slot]] &= behaviours[slot] == CAST and table[slot, STATE] != EMPTY
        if slot + 1 == len(table) or slot_classes[slot + 1] != slot_classes[slot]:
            if slot + 1 - first >= CROWD_SLOTS:
                mark_shift(table[first : slot + 1], slot_classes[slot], found[0], found[1], rules[3])
            first = slot + 1
    cheapest, costs = np.empty(len(table), np.int64), np.empty(len(table), np.float32)
    for slot in range(len(table)):
        cheapest[slot], costs[slot] = _cheapest(slot, table, looks, rules, found, taken, complete)
    while True:
        slot = int(np.argmin(costs))
        if cheapest[slot] == NOBODY:
            break
        if taken[cheapest[slot]]:
            cheapest[slot], costs[slot] = _cheapest(slot, table, looks, rules, found, taken, complete)
        else:
            owners[slot], taken[cheapest[slot]] = cheapest[slot], True
            cheapest[slot], costs[slot] = NOBODY, np.inf
    _trade(table, looks, rules, found, owners, complete)
    for slot, index in enumerate(owners):
        if index != NOBODY:
            jump = max(abs(found[0][index, 0] - table[slot, X]), abs(found[0][index, 1] - table[slot, Y]))
            if jump > MAX_JUMP * rules[3]:
                table[slot, STATE] = DORMANT  # How it got there is unknown.


@subkernel
def _trade(
    table: np.ndarray, looks: np.ndarray, rules: tuple, found: tuple, owners: np.ndarray, complete: np.ndarray
) -> None:
    """Two members of a cast exchange their objects where that lowers the sum of the costs."""
    for first in range(len(table)):
        for second in range(first if complete[rules[0][first]] else 0):
            one, other = owners[first], owners[second]
            if rules[0][first] == rules[0][second] and one != NOBODY and other != NOBODY:
                gain = 0.0
                for slot, old, new in ((first, one, other), (second, other, one)):
                    gain += _cost(slot, old, table, looks, rules, found, True, np.inf)
                    gain -= _cost(slot, new, table, looks, rules, found, True, np.inf)
                if gain > 0:
                    owners[first], owners[second] = other, one


@subkernel
def _cheapest(
    slot: int, table: np.ndarray, looks: np.ndarray, rules: tuple, found: tuple, taken: np.ndarray, complete: np.ndarray
) -> tuple[int, float]:
    points, classes, kind = found[0], found[1], rules[0][slot]
    best, best_cost = NOBODY, np.inf
    reach = np.inf if rules[1][slot] == CAST else MAX_JUMP * rules[3] + 1
    for index in range(0 if table[slot, STATE] == EMPTY else len(points)):
        if taken[index] or classes[index] != kind or abs(points[index, 1] - table[slot, Y]) > reach:
            continue
        cost = _cost(slot, index, table, looks, rules, found, complete[kind], best_cost)
        if cost < best_cost or (cost == best_cost and best != NOBODY and reads_before(points, index, best)):
            best, best_cost = index, cost
    return best, best_cost


@subkernel
def _cost(
    slot: int,
    index: int,
    table: np.ndarray,
    looks: np.ndarray,
    rules: tuple,
    found: tuple,
    is_complete: bool,
    limit: float,
) -> float:
    """That the detection `index` is the slot's object. Infinite if that cannot be, or perhaps if over `limit`."""
    behaves, scale = rules[1][slot], rules[3]
    points, _, source_ids, encodings = found
    steps, alive = table[slot, UNSEEN] + 1, table[slot, STATE] == ALIVE
    dx, dy = (points[index, 0] - table[slot, X]) / scale, (points[index, 1] - table[slot, Y]) / scale
    is_known = is_complete and (source_ids[index] >= 0 or encodings.shape[1] > 0)
    if max(abs(dx), abs(dy)) > (MAX_JUMP if alive else _RETURN_REACH) and not is_known:
        return np.inf
    if behaves == CAST:
        cost = move_cost(table, slot, dx, dy, scale)
    elif not alive:
        cost = _RETURN_COST + max(abs(dx), abs(dy))
    elif behaves >= SHOT and not _flies_on(table, slot, dx / steps, dy / steps, behaves, rules):
        return np.inf
    else:
        speed_x, speed_y = table[slot, DX] / scale, table[slot, DY] / scale
        stopped = dx**2 + dy**2 + _STOP_COST * (speed_x**2 + speed_y**2)
        cost = min(stopped, (dx - steps * speed_x) ** 2 + (dy - steps * speed_y) ** 2, 2 * MAX_JUMP**2 - 1)
        if table[slot, SHIFT_X] or table[slot, SHIFT_Y]:
            cost = min(cost, (dx - table[slot, SHIFT_X] / scale) ** 2 + (dy - table[slot, SHIFT_Y] / scale) ** 2)
    if cost > limit:
        return np.inf
    unlike = 0.0
    if source_ids[index] >= 0 and table[slot, SOURCE_ID] >= 0:
        unlike = 1.0 * (source_ids[index] != table[slot, SOURCE_ID])
    elif encodings.shape[1]:
        excess = _unlikeness(looks, slot, encodings, index) - _SAME_LOOK
        unlike = min(max(excess / (_OTHER_LOOK - _SAME_LOOK), 0), 1)
    if behaves != CAST:
        return cost + _LOOK_COST * unlike
    # Until all have been seen, one that looks different is another member.
    return np.inf if unlike == 1 and not is_complete else cost + _CAST_LOOK_COST * unlike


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
