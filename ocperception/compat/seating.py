"""Which of OCAtari's slots each object of one class gets."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ocperception.compat.layout import NO_SLOT, Rule
from ocperception.compat.traits import HEADING, Traits, decide

_SLACK = 4
"""Pixels by which an object may be further from its slot's home than from the nearest one."""
_NO_CLAIM = -6.0
_LEAP = 12
"""Rows by which a track has not moved, but passed to another object in another lane."""
_NEARBY, _RECENT = 10, 4
"""Pixels and steps within which a new track goes on with a lost one."""
_PATIENCE = 2
_MOST_PLACES = 1000


class _Stay(NamedTuple):
    """A slot's latest object."""

    until: int
    since: int
    track: int
    x: int
    y: int


class Seating:
    """Follows one episode. The strongest claims are served first."""

    def __init__(self, rule: Rule) -> None:
        self._rule, self._homes = rule, np.array(rule.homes, float)  # NaN stands for any place.
        self._claims_at: dict[tuple[int, int, int], dict[int, float]] = {}
        self._step = 0
        self._stays: dict[int, _Stay] = {}

    def update(self, things: dict[int, Traits], taken: Collection[int] = ()) -> dict[int, int]:
        """The slots of one step's objects, by track id. Other classes have `taken` some."""
        rule, bids = self._rule, []
        self._step += 1
        if not things:
            return {}
        if rule.listed is not True:
            things = {track: traits for track, traits in things.items() if decide(rule.listed, traits)}
        before = self._slots_before(things)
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
                seats[track] = free
                filled.add(free)
        seats = {track: slot for track, slot in seats.items() if slot != NO_SLOT}
        for track, slot in seats.items():
            if track in lasting:
                since = self._stays[slot].since if before.get(track) == slot else self._step
                self._stays[slot] = _Stay(self._step, since, track, *things[track][:2])
        return seats

    def _slots_before(self, things: dict[int, Traits]) -> dict[int, int]:
        """The slot that each object had. A young track goes on with a lost one in its place, as the same object."""
        slots, lost = {}, []
        for slot, stay in sorted(self._stays.items(), key=lambda entry: entry[1]):
            if stay.track in things and abs(things[stay.track][1] - stay.y) < _LEAP:
                slots[stay.track] = slot
            elif self._step - stay.until <= _RECENT:
                lost.append((slot, stay))
        for track, (x, y, *_) in things.items() if lost else ():
            own = (self._stays[slots[track]].since, slots[track]) if track in slots else (self._step, 0)
            if self._step - own[0] <= _RECENT:
                gaps = ((abs(x - stay.x) + abs(y - stay.y), slot) for slot, stay in lost if (stay.since, slot) < own)
                gap, slot = min(gaps, default=(math.inf, NO_SLOT))
                if gap <= _NEARBY:
                    slots[track] = slot
        return slots

    def _wait(self, slot: int) -> float:
        """Slots that take turns go to the one that has been empty for longest."""
        return _PATIENCE * math.log(self._step - self._stays.get(slot, (0,))[0])

    def _first_free(self, filled: set[int]) -> int | None:
        """Slots that take turns are searched from the first that is in use."""
        rule = self._rule
        used = filled | {
            slot
            for slot, stay in self._stays.items()
            if self._step - stay.until <= rule.grace <= stay.until - stay.since
        }
        start = next((index for index, slot in enumerate(rule.slots) if rule.in_turn and slot in used), 0)
        free = (slot for slot in (*rule.slots[start:], *rule.slots[:start]) if slot not in filled)
        return min(free, key=used.__contains__, default=None)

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
