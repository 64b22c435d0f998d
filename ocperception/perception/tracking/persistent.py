"""Where a persistent object is likely to be. They may look alike and hide behind each other for many steps."""

import math

import numpy as np

from ocperception.kernels.compiling import subkernel
from ocperception.perception.tracking.state import DRIFT_X, DRIFT_Y, PACE, SIGHTINGS, UNSEEN, X, Y

_JITTER, _WANDER = 1.5, 0.2
"""Pixels by which a place is unsure: always, and for each step out of view."""
_TURN_COST, _REVERSAL_COST = 1.5, 6.0
_HIDING_COST = 2.0
"""Of two members that fit alike, the one that was seen last is likelier."""
_FAR = 300.0
"""Beyond this cost, further places are hardly less likely: a member may have gone through a tunnel."""
_DRIFT_RATE, _PACE_RATE = 0.4, 0.15
_FASTEST = 10.0
"""Pixels a step. Anything faster was a jump, and says nothing of the motion."""


@subkernel
def move_cost(table: np.ndarray, row: int, dx: float, dy: float, scale: float) -> float:
    """A member keeps its course, or else turns a corner and keeps its pace. The move is in an Atari frame's pixels."""
    steps = table[row, UNSEEN] + 1
    ahead_x, ahead_y = steps * table[row, DRIFT_X] / scale, steps * table[row, DRIFT_Y] / scale
    variance = _JITTER**2 + (_WANDER * steps) ** 2
    straight = ((dx - ahead_x) ** 2 + (dy - ahead_y) ** 2) / variance
    bent = (abs(dx) + abs(dy) - steps * table[row, PACE] / scale) ** 2 / variance + _TURN_COST
    bent += _REVERSAL_COST * (dx * ahead_x + dy * ahead_y < 0)
    return _FAR * math.log1p(min(straight, bent) / _FAR) + _HIDING_COST * math.log(variance)


@subkernel
def learn_motion(track: np.ndarray, x: float, y: float, scale: float) -> None:
    """Smooth the track's motion with a sighting at `x, y`, since one step's is too coarse to look far ahead by."""
    steps = track[UNSEEN] + 1
    dx, dy = (x - track[X]) / steps, (y - track[Y]) / steps
    if not track[SIGHTINGS]:
        track[DRIFT_X] = track[DRIFT_Y] = track[PACE] = 0
    elif max(abs(dx), abs(dy)) < _FASTEST * scale:
        rate = 1 - (1 - _DRIFT_RATE) ** steps
        track[DRIFT_X] += rate * (dx - track[DRIFT_X])
        track[DRIFT_Y] += rate * (dy - track[DRIFT_Y])
        track[PACE] += (1 - (1 - _PACE_RATE) ** steps) * (abs(dx) + abs(dy) - track[PACE])
