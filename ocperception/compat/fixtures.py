"""Finds the scenery and gauges that OCAtari lists, which a detector that learns from motion lacks."""

from collections.abc import Sequence

import numpy as np

from ocperception.compat.game_objects import Sighting, packed
from ocperception.compat.layout import Fixture

LEAST_SHOWN = 0.75
"""Of a fixture's probes, since sprites pass in front of it."""


class FixtureFinder:
    def __init__(self, fixtures: Sequence[Fixture]) -> None:
        self._fixtures = fixtures
        self._xs, self._ys, self._colors = np.array([own for kind in fixtures for own in kind.probes]).reshape(-1, 3).T
        self._counts = np.array([len(fixture.probes) for fixture in fixtures])
        self._needed = np.where([fixture.is_gauge for fixture in fixtures], 1, LEAST_SHOWN * self._counts)

    def __call__(self, frame: np.ndarray) -> dict[int, Sighting]:
        """By slot. Of a slot's fixtures, the first of those that show best counts."""
        if not self._fixtures:
            return {}
        matches = packed(frame[self._ys, self._xs]) == self._colors
        shown = np.add.reduceat(matches, np.cumsum(self._counts) - self._counts, dtype=int)
        found: dict[int, Sighting] = {}
        for index in sorted(np.flatnonzero(shown >= self._needed), key=(self._counts - shown).__getitem__):
            fixture = self._fixtures[index]
            (x, y, w, h), attributes = fixture.box, fixture.attributes
            if fixture.is_gauge and shown[index] < w:
                attributes = {"value": (w := int(shown[index]))}
            found.setdefault(fixture.slot, Sighting(fixture.category, (x, y, w, h), attributes, -1 - index))
        return found
