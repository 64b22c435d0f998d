"""Tells, without labels, when an env's frames have stopped matching a bundle."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ocperception.core.detections import Detections
from ocperception.perception.calibration import Calibration

LOW = 0.5
ANYTHING = "known object"
"""What every bundle should find, whatever its constant classes are."""
_MEMORY = 16
"""Steps over which shares are averaged. Like the other spans, it is for the bundle's own frame skip."""
_LONG_MEMORY = 80
"""Where no colour can be checked, half the usual limit of strange things is too much over this many steps."""
_GRACE, _FADE = 50, 60
"""A constant class may be away for `_GRACE` steps, as between two lives. Health then falls to 0 within `_FADE` more."""
_FORGIVEN = 0.8
"""What a sighting leaves of a class's time away."""
_COLOR_EVERY = 8
"""Steps between two checks of colours, which would otherwise cost more than all other signs."""
_PATIENCE = 100
"""Steps of low health before a warning."""


class Sight(NamedTuple):
    """The objects of a step, and what the health signal needs to know of how they were named."""

    objects: Detections
    things: int
    """Proposals in the playfield, without those of classes that the user has left out."""
    strange: int
    """Those of them that resemble no example."""
    sure: int
    """A bit for each found class that has a familiar object, unless it has one slot and three objects."""


@dataclass
class Health:
    """One env's running signs. Each gives a trust from 0 to 1, and the health is the least of them."""

    calibration: Calibration
    watched: dict[str, int]
    """The bits of `Sight.sure` of which one should be set, by what they stand for."""
    colors: dict[str, int]
    """The calibration's, by the names in `watched`."""
    pace: float = 1.0
    """The length of a step, in steps at the bundle's frame skip."""

    def __post_init__(self) -> None:
        self._low_steps = 0.0
        self.clear()

    def clear(self) -> None:
        """Forget the signs, but not how long they have been bad."""
        self._strange = self._long_strange = self._crowded = 0.0
        self._away = [0.0] * len(self.watched)
        self._steps = self._off_color = 0

    def check_colors(self, objects: Detections, frames: Sequence[np.ndarray]) -> None:
        """A class that lacks the colour that it always wears counts as unseen. BGR turns one player into the other."""
        self._steps += 1
        for name, color in self.colors.items() if self._steps % _COLOR_EVERY == 1 else ():
            for x0, y0, x1, y1 in objects.boxes[objects.labels == name][:1].astype(int).tolist():
                rgb, bit = tuple(color.to_bytes(3)), self.watched[name]
                is_worn = any((frame[y0:y1, x0:x1] == rgb).all(axis=2).any() for frame in frames)
                self._off_color = self._off_color & ~bit if is_worn else self._off_color | bit

    def update(self, sight: Sight) -> float:
        _, things, strange, sure = sight
        sure &= ~self._off_color
        pace, limits = self.pace, self.calibration
        share = strange / things if things else 0
        self._strange += (share - self._strange) * pace / _MEMORY
        self._long_strange += (min(share, 2 * limits.strange_share) - self._long_strange) * pace / _LONG_MEMORY
        self._crowded += ((things > limits.most_objects) - self._crowded) * pace / _MEMORY
        self._away = away = [
            steps * _FORGIVEN**pace if sure & bits else min(steps + pace, _GRACE + _FADE)
            for steps, bits in zip(self._away, self.watched.values(), strict=True)
        ]
        health = max(0.0, 1 - max(self._doubts(max(away))))
        self._low_steps = self._low_steps + pace if health < LOW else max(0.0, self._low_steps - pace)
        return health

    def _doubts(self, away: float) -> tuple[float, float, float]:
        strange = self._strange if self.colors else max(self._strange, 2 * self._long_strange)
        return LOW * strange / self.calibration.strange_share, self._crowded, (away - _GRACE) / _FADE

    @property
    def has_failed(self) -> bool:
        return self._low_steps >= _PATIENCE

    def sign(self) -> str:
        """The worst one, in words."""
        doubts = self._doubts(max(self._away))
        missing = [name for name, steps in zip(self.watched, self._away, strict=True) if steps > _GRACE]
        missing = missing[-1:] if ANYTHING in missing else missing
        signs = (
            f"{max(self._strange, self._long_strange):.0%} of the things in view resemble no known class",
            f"it finds more than {self.calibration.most_objects} objects, which its training play never showed",
            f"it has long found no {' and no '.join(missing)} that looks right",
        )
        return signs[doubts.index(max(doubts))]
