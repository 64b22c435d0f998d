"""The best route of the two searches."""

from typing import Any

import numpy as np

from ocperception.data.search.refills import Refills
from ocperception.data.search.score import climb_scores
from ocperception.data.search.survival import Leg, find_route
from ocperception.games.levels import Levels

_STUCK_REWARDS = 0.0008
"""For each step of search. A route with fewer is stuck, and the second search tries."""


def search_route(ale: Any, steps: int, refills: Refills, levels: Levels | None, rng: np.random.Generator) -> list[Leg]:
    """A route from the emulator's state. Each of the two searches tries about `steps`."""
    start = ale.cloneState()
    route = find_route(ale, steps, refills, rng)
    if refills.lives is None or sum(leg.reward > 0 for leg in route) >= _STUCK_REWARDS * steps:
        return route
    # The second search can beat a route through many levels, by dying and scoring in the same one again.
    if levels is not None and max(levels_along(ale, route, levels)) > 1:
        return route
    ale.restoreState(start)
    return max(route, climb_scores(ale, steps, refills, rng), key=lambda own: sum(leg.reward for leg in own))


def levels_along(ale: Any, route: list[Leg], levels: Levels) -> list[int]:
    """The level at the start of each leg. It leaves the emulator at the last one's."""
    rams = []
    for leg in route:
        ale.restoreState(leg.start)
        rams.append(ale.getRAM().tolist())
    return levels.along(rams)
