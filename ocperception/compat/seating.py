"""Which of OCAtari's slots each object of one class gets."""

import math
from collections.abc import Collection

import numpy as np

from ocperception.compat.layout import NO_SLOT, Rule
from ocperception.compat.traits import HEADING, Traits, decide

_SLACK = 4
"""Pixels by which an object may be further from its slot's home than from the nearest one."""
_NO_CLAIM = -6.0
_LEAP = 12
"""Rows by which a track has not moved, but passed to another object in another lane."""
_PATIENCE = 2
_MOST_PLACES = 1000


class Seating:
    """Follows one episode. The strongest claims are served first."""

    def __init__(self, rule: Rule) -> None:
        self._rule, self._homes = rule, np.array(rule.homes, float)  # NaN stands for any place.
        self._claims_at: dict[tuple[int, int, int], dict[int, float]] = {}
        self._step = 0
        self._latest: dict[int, tuple[int, int, int]] = {}
        """By slot: the step in which it was last filled, by which track, and at which y."""
        self._newest: int | None = None

    def update(self, things: dict[int, Traits], taken: Collection[int] = ()) -> dict[int, int]:
        """The slots of one step's objects, by track id. Other classes have `taken` some."""
        rule, bids = self._rule, []
        latest = sorted(self._latest.items(), key=lambda entry: entry[1])
        before = {
            track: slot for slot, (_, track, y) in latest if track in things and abs(things[track][1] - y) < _LEAP
        }
        self._step += 1
        for track, traits in things.items():
            held, claims = before.get(track), self._claims(traits)
            waits = rule.in_turn and held is None
            bids += [(claim + (waits and self._wait(slot)), track, slot) for slot, claim in claims.items()]
            if held is not None and (held in claims or not rule.homes):
                bids.append((claims.get(held, _NO_CLAIM) + rule.loyalty, track, held))
        seats: dict[int, int] = {}
        filled = set(taken)
        for _, track, slot in sorted(bids, key=lambda bid: -bid[0]):
            if track not in seats and (slot == NO_SLOT or slot not in filled):
                seats[track] = slot
                filled.add(slot)
        # An object that is kept from its claims takes a spare slot, but only until one of them is free.
        lasting = set(seats if rule.claims else things)
        for track in () if rule.homes else things:
            if track not in seats and (free := self._first_free(filled)) is not None:
                seats[track] = self._newest = free
                filled.add(free)
        seats = {track: slot for track, slot in seats.items() if slot != NO_SLOT}
        self._latest |= {
            slot: (self._step, track, things[track][1]) for track, slot in seats.items() if track in lasting
        }
        return seats

    def _wait(self, slot: int) -> float:
        """Slots that take turns go to the one that has been empty for longest."""
        return _PATIENCE * math.log(self._step - self._latest.get(slot, (0,))[0])

    def _first_free(self, filled: set[int]) -> int | None:
        slots = self._rule.slots
        start = slots.index(self._newest) if self._rule.in_turn and self._newest in filled else 0
        return next((slot for slot in (*slots[start:], *slots[:start]) if slot not in filled), None)

    def _claims(self, traits: Traits) -> dict[int, float]:
        if not self._rule.homes:
            shares = decide(self._rule.claims, traits) or {}
            return {int(slot): math.log(share / 100) for slot, share in shares.items()}
        if len(self._claims_at) > _MOST_PLACES:
            self._claims_at.clear()
        if (place := (traits[0], traits[1], traits[HEADING])) not in self._claims_at:
            distances = np.nansum(abs(self._homes - place), axis=1)
            claims = zip(self._rule.slots, (distances.min() - distances).tolist(), strict=True)
            self._claims_at[place] = {slot: claim for slot, claim in claims if claim >= -_SLACK}
        return self._claims_at[place]
