"""A second search, for games in which standing still is the best way to survive. It returns to its highest scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ocperception.data.search.refills import Refills
from ocperception.data.search.survival import Leg, try_random_play

_ATTEMPT_LEGS = 10
_SAFE_LEGS = 5
"""A game counts a death only after showing it."""
_SCORES = 24
"""The highest ones, from which play goes on."""
_RANK_ODDS = 0.3
"""Of each score, against the next higher one."""
_PATIENCE = 30
"""Attempts from one score, after which it has lost most of its odds. A death may have been decided before it."""
_MAX_WAIT = 30
"""Legs without a reward."""


@dataclass(eq=False)
class _Stop:
    """A moment that play can go on from."""

    state: Any
    leg: Leg | None = None
    before: "_Stop | None" = None
    length: int = 0
    survived: int = 0
    """The most legs that play has lasted from here, up to `_SAFE_LEGS`."""


def climb_scores(ale: Any, steps: int, refills: Refills, rng: np.random.Generator) -> list[Leg]:
    """The route to the highest score that about `steps` of trying find from the emulator's state."""
    stops = {0.0: {0: _Stop(ale.cloneState())}}  # By score, and by the legs since the last reward.
    attempts: dict[float, int] = {}
    while steps > 0:
        scores = sorted(stops, reverse=True)[:_SCORES]
        odds = [
            _RANK_ODDS**rank * max(map(_promise, stops[own].values())) / (1 + attempts.get(own, 0) / _PATIENCE) ** 3
            for rank, own in enumerate(scores)
        ]
        score = scores[_choose(odds, rng)]
        attempts[score] = attempts.get(score, 0) + 1
        wait, start = list(stops[score].items())[_choose([_promise(stop) for stop in stops[score].values()], rng)]
        ale.restoreState(start.state)
        legs, died = try_random_play(ale, refills, _ATTEMPT_LEGS, rng)
        steps -= sum(len(leg.actions) for leg in legs)
        lived = len(legs) - died
        start.survived = max(start.survived, min(lived, _SAFE_LEGS))
        ends, stop = [leg.start for leg in legs[1:]] + [ale.cloneState()], start
        revived = died and refills.lives is not None and not ale.game_over()  # A new life may reset a timer.
        for count, (leg, end) in enumerate(zip(legs[: lived + revived], ends, strict=False), start=1):
            score, wait = score + leg.reward, 0 if leg.reward else wait + 1
            stop = _Stop(end, leg, stop, stop.length + 1, min(lived - count, _SAFE_LEGS))
            if count > lived:
                wait, stop.survived = -1, _SAFE_LEGS
            rival = stops.setdefault(score, {}).get(wait)
            if wait <= _MAX_WAIT and (rival is None or (stop.survived, rival.length) >= (rival.survived, stop.length)):
                stops[score][wait] = stop
    best = stops[max(stops)]
    return _route_to(best[max(best)])


def _promise(stop: _Stop) -> float:
    return 2.0**stop.survived


def _choose(odds: list[float], rng: np.random.Generator) -> int:
    return int(rng.choice(len(odds), p=np.array(odds) / sum(odds)))


def _route_to(stop: _Stop) -> list[Leg]:
    route = []
    while stop.leg is not None and stop.before is not None:
        route.append(stop.leg)
        stop = stop.before
    return route[::-1]
