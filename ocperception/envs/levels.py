"""The level that play is in, so that collecting can cover all levels and scores can tell them apart."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ocperception.envs.ram_readers import READERS

ON_THE_ROUTE = 2
"""In a game whose levels are unknown, the level of frames along a searched route. Those of whole episodes have 1."""


class Levels(NamedTuple):
    noun: str
    advance: Callable[[int, list[int], list[int]], int]
    """From the level so far, and the RAM before and after a step, to the level now."""

    def along(self, rams: Sequence[list[int]]) -> list[int]:
        """The level at each of a game's moments, from its start."""
        levels = [1]
        for old, new in itertools.pairwise(rams):
            levels.append(self.advance(levels[-1], old, new))
        return levels


def _targets(ram: list[int]) -> int:
    return sum(name in ("Duck", "Rabbit", "Owl") for name, *_ in READERS["Carnival"](ram))


LEVELS = {
    "Carnival": Levels("round", lambda level, old, new: level + (_targets(new) > _targets(old) + 8)),
    "MsPacman": Levels("maze", lambda level, old, new: (new[0] & 3) + 1),
    "Riverraid": Levels("river section", lambda level, old, new: max(level, new[61])),
    "SpaceInvaders": Levels("wave", lambda level, old, new: level + (new[17] > old[17])),  # Aliens left.
}


def level_name(game: str, level: int) -> str:
    if game in LEVELS:
        return f"{LEVELS[game].noun.capitalize()} {level}"
    return "Along the searched route" if level == ON_THE_ROUTE else "Whole episodes"
