"""What is known of the objects that have gone out of view."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ocperception.compat.game_objects import Sighting
from ocperception.compat.layout import Absence
from ocperception.compat.traits import OLDEST, Traits, decide, locate

_SAME_ROW = 3
_AT_REST = -1_000_000
"""The identity of an object that is only thought to be there."""


class Memory:
    """Follows one episode. `categories` has that of each slot."""

    def __init__(self, categories: Sequence[str]) -> None:
        self._categories, self._step = categories, 0
        self._latest: dict[int, tuple[int, Sighting, Sighting]] = {}
        """By slot: the step in which it was last filled, with what, and with what in the step before."""
        self._arrivals: dict[int, int] = {}
        """By row of pixels: the last step in which an object other than the player came into view there."""
        self._counts = Counter[str]()

    def see(self, seen: Mapping[int, Sighting]) -> None:
        self._step += 1
        self._counts = Counter(map(self._categories.__getitem__, seen))
        for slot, thing in seen.items():
            step, before, _ = self._latest.get(slot, (-1, thing, thing))
            is_new = step < self._step - 1
            if is_new and slot:
                y = thing.box[1]
                self._arrivals |= dict.fromkeys(range(y - _SAME_ROW, y + _SAME_ROW + 1), self._step)
            self._latest[slot] = self._step, thing, thing if is_new or before.identity != thing.identity else before

    def describe(self, slot: int) -> Traits:
        """The traits of `LOST`, for an empty slot. Its box is the last one, or zeros."""
        step, last, before = self._latest.get(slot) or (0, None, None)
        (x, y, w, h), missed = last.box if last else (0, 0, 0, 0), min(self._step - step, OLDEST)
        dx, dy = (x - before.box[0], y - before.box[1]) if before else (0, 0)
        player_step, player, _ = self._latest.get(0) or (0, None, None)
        origins = x + dx * missed, y + dy * missed, *(player.box[:2] if player else (0, 0))
        replaced, peers = self._arrivals.get(y, 0) > step, self._counts[self._categories[slot]]
        return [x, y, w, h, dx, dy, *origins, slot, missed, replaced, peers, player_step < self._step]

    def suppose(self, slot: int, absence: Absence) -> Sighting | None:
        if not decide(absence.listed, traits := self.describe(slot)):
            return None
        x, y = locate(absence.shift, traits)
        if slot not in self._latest:
            return Sighting(self._categories[slot], (x, y, absence.size[0], absence.size[1]), {}, _AT_REST)
        last = self._latest[slot][1]
        return last._replace(box=(x, y, *last.box[2:]))
