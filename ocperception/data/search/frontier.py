"""Remembers the moments of play that showed something new, so that play can go on from them into other rooms."""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

Moment = TypeVar("Moment")
_TILE = 16
_COLORS = 256


class Frontier(Generic[Moment]):
    """A *sight* is a colour in a tile of the screen. A new room, a new enemy and a step further all give new ones."""

    def __init__(self, frame_size: tuple[int, int]) -> None:
        rows, columns = np.indices(frame_size) // _TILE
        self._tiles = (rows * (columns.max() + 1) + columns) * _COLORS
        self._counts = np.zeros(self._tiles.max() + _COLORS, np.int64)
        self._moments: list[Moment] = []
        self._firsts: list[np.ndarray] = []
        """For each moment, the sights that it was the first to show."""

    def __bool__(self) -> bool:
        return bool(self._moments)

    def see(self, screen: np.ndarray, moment: Callable[[], Moment] | None) -> int:
        """Count the sights of a screen of palette indices, and give the count of the rarest.

        `moment` is called if one is new. It is None where play cannot go on.
        """
        sights = np.flatnonzero(np.bincount((self._tiles + screen).ravel()))
        self._counts[sights] += 1
        if moment is not None and len(new := sights[self._counts[sights] == 1]):
            self._moments.append(moment())
            self._firsts.append(new)
        return int(self._counts[sights].min())

    def choose(self, rng: np.random.Generator) -> Moment:
        """Most likely one whose sights are still rare. A choice counts as seeing them, so a dead end fades."""
        odds = np.array([self._counts[own].min() for own in self._firsts], float) ** -2
        index = rng.choice(len(odds), p=odds / odds.sum())
        self._counts[self._firsts[index]] += 1
        return self._moments[index]
