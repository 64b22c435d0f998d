"""The level that play is in, so that collecting can cover all levels and scores can tell them apart."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

UNKNOWN_LEVEL = 0
"""That of every frame of a game without `Levels`."""


@dataclass(frozen=True)
class Levels:
    """How a game counts its levels, from 1.

    Args:
        noun: The game's word for a level, such as "wave".
        advance: From the level so far, and the RAM before and after a step, to the level now.
    """

    noun: str
    advance: Callable[[int, list[int], list[int]], int]

    def along(self, rams: Sequence[list[int]]) -> list[int]:
        """The level at each of a game's moments, from the RAM at those moments, in order from its start."""
        levels = [1]
        for old, new in itertools.pairwise(rams):
            levels.append(self.advance(levels[-1], old, new))
        return levels
