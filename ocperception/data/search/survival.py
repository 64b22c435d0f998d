"""Finds a route far into a game, by random play that goes back to a snapshot when it dies. It knows no game."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocperception.data.search.refills import Refills

LEG_STEPS = 12
_ATTEMPT_LEGS = 40
_LONGEST_HOLDS = (2, 8, 16)
_STYLE_SPREAD = 0.3
"""Low, so that an attempt favours a few actions. Narrow passages need calm play."""
_LEAST_RETREAT = 3.5
"""Legs. A game counts a death only after showing it."""
_WIDENING = 20
"""Attempts without a gain, for each of which the longest retreat grows by the least one."""
_PATIENCE = 150
"""Attempts without a gain, after which a death is accepted."""
_DEAD_END = 400
"""The same, after which the end of the game is accepted."""
_SURVIVAL_WORTH = 2
"""Of one more step, in the mean rewards of a recent one."""
_RECENT_LEGS = 100


@dataclass(frozen=True)
class Leg:
    """A short stretch of a route."""

    start: Any
    actions: list[Any]
    reward: float


def find_route(ale: Any, steps: int, refills: Refills, rng: np.random.Generator) -> list[Leg]:
    """The best play from the emulator's state that about `steps` of trying find."""
    route: list[Leg] = []
    end, died, over = ale.cloneState(), False, False
    failures = settled = 0
    while steps > 0 and failures < _DEAD_END:
        if died and not over and failures >= _PATIENCE:
            died, failures, settled = False, 0, len(route)
        kept = len(route)
        if died:
            # Mostly a short way back, and the longer it is stuck, the further: the mistake may be old.
            retreat = int(_LEAST_RETREAT * (2 + failures / _WIDENING) ** rng.random())
            kept = max(kept - retreat, 0 if over else settled)
        ale.restoreState(route[kept].start if died else end)
        attempt, dies = try_random_play(ale, refills, _ATTEMPT_LEGS, rng)
        steps -= _steps(attempt)
        recent, longer = route[-_RECENT_LEGS:], _steps(attempt) - _steps(route[kept:])
        worth = _SURVIVAL_WORTH * _reward(recent) / (_steps(recent) or 1)
        gain = _reward(attempt) - _reward(route[kept:]) + worth * longer
        failures += 1
        if not died or (gain, longer) > (0, 0):
            failures, settled = 0, min(settled, kept)
            route[kept:] = attempt
            end, died, over = ale.cloneState(), dies, ale.game_over()
    return route


def try_random_play(ale: Any, refills: Refills, most_legs: int, rng: np.random.Generator) -> tuple[list[Leg], bool]:
    """Random play in a style of its own, and whether it ended by dying."""
    choices = ale.getMinimalActionSet()
    longest, odds = rng.choice(_LONGEST_HOLDS), rng.dirichlet(np.full(len(choices), _STYLE_SPREAD))
    legs: list[Leg] = []
    for _ in range(most_legs):
        held = np.repeat(rng.choice(len(choices), LEG_STEPS, p=odds), rng.integers(1, longest + 1, LEG_STEPS))
        start, actions = ale.cloneState(), [choices[index] for index in held[:LEG_STEPS]]
        reward = 0.0
        for count, action in enumerate(actions, start=1):
            paid, died = refills.step(ale, action)
            reward += paid
            if died:
                return [*legs, Leg(start, actions[:count], reward)], True
        legs.append(Leg(start, actions, reward))
    return legs, False


def _steps(legs: Sequence[Leg]) -> int:
    return sum(len(leg.actions) for leg in legs)


def _reward(legs: Sequence[Leg]) -> float:
    return sum(leg.reward for leg in legs)
