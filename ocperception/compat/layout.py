"""How OCAtari 2.2 lists a game's objects. `benchmarks/ocatari_layouts/fit.py` writes the files in `layouts/`."""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ocperception.compat.traits import Tree

FOLDER = Path(__file__).with_name("layouts")
FOR_GOOD = 1_000_000
"""As a loyalty."""
NO_SLOT = -1


@dataclass(frozen=True)
class Rule:
    """What becomes of the objects of one of our classes."""

    category: str
    slots: Sequence[int] = ()
    """An object that has no better claim takes the first of these that is free."""
    listed: Tree = True
    """Whether OCAtari has such an object. It has no splinters, for one."""
    claims: Tree = None
    """Its leaves give slots, as text, with the percentage of such objects that were in them."""
    homes: Sequence[Sequence[int | None]] = ()
    """In place of `claims`: for each slot, the x, y and heading near which its object stays. None is any."""
    loyalty: float = FOR_GOOD
    """Added to an object's claim to the slot that it has. Claims are log shares, or minus the pixels from a home."""
    in_turn: bool = False
    """Whether its slots are used in turn, rather than the first or the most usual one again."""
    grace: int = 0
    """Steps for which a slot stays taken once its object is out of view."""
    categories: Mapping[str, str] = field(default_factory=dict)
    """By slot, where OCAtari tells apart what is one class to us."""
    joined: bool = False
    """Whether touching boxes in a row are one object."""
    shift: Sequence[Tree] = (0, 0)
    """To OCAtari's top-left corner, as `locate` reads it."""
    size: Sequence[int | None] = (None, None)
    """OCAtari's width and height, where they are constant."""
    attributes: Mapping[str, Tree] = field(default_factory=dict)
    """`orientation` and `value`."""
    pixel_only: bool = False
    """Whether the class's name is the shipped bundle's own, which another bundle may use for something else."""


@dataclass(frozen=True)
class Fixture:
    """An object with a fixed place, such as a ladder. It is there while the frame has its colours."""

    slot: int
    category: str
    box: Sequence[int]
    probes: Sequence[Sequence[int]]
    """Each has an x, a y and a colour as 0xRRGGBB."""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    is_gauge: bool = False
    """Whether its width and value are the number of probes that show. `attributes` are then those of a full one."""


@dataclass(frozen=True)
class Absence:
    """What OCAtari has in slots whose object is out of view, since RAM keeps it. Its trees ask about `LOST`."""

    slots: Sequence[int]
    size: Sequence[int]
    """Of an object that has not been seen yet."""
    listed: Tree = True
    shift: Sequence[Tree] = (0, 0)


@dataclass(frozen=True)
class Layout:
    capacities: Mapping[str, int]
    """OCAtari's table, from which its list may depart."""
    categories: Sequence[str]
    """The usual one of each slot of its list."""
    rules: Mapping[str, Rule] = field(default_factory=dict)
    fixtures: Sequence[Fixture] = ()
    absences: Sequence[Absence] = ()
    meanings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By category, what the state has other than the position alone."""
    agreement: float = 0
    """The percentage of OCAtari's objects that it matched in the play that it was fitted to."""

    def __deepcopy__(self, memo: dict[int, Any]) -> "Layout":
        return self

    @classmethod
    def of_table(cls, capacities: Mapping[str, int]) -> "Layout":
        return cls(capacities, [name for name, count in capacities.items() for _ in range(count)])

    @classmethod
    def from_dict(cls, parts: Mapping[str, Any]) -> "Layout":
        return cls(
            parts["capacities"],
            [name for name, count in parts["categories"] for _ in range(count)],
            {name: Rule(**rule) for name, rule in parts["rules"].items()},
            [Fixture(**fixture) for fixture in parts["fixtures"]],
            [Absence(**absence) for absence in parts["absences"]],
            parts["meanings"],
            parts["agreement"],
        )

    def slots_of(self, category: str) -> list[int]:
        return [slot for slot, own in enumerate(self.categories) if own == category]

    def for_classes(self, categories: Mapping[str, str]) -> "Layout":
        """With rules for just these classes of ours. One that has none yet fills the slots of its category."""
        fixed = {fixture.category for fixture in self.fixtures}
        rules = {name: rule for name, rule in self.rules.items() if name in categories}
        for name, category in categories.items():
            if name not in rules and category not in fixed and (slots := self.slots_of(category)):
                rules[name] = Rule(category, slots)
        return replace(self, rules=rules)

    def for_own_objects(self) -> "Layout":
        """For the objects of OCAtari's own decoder, which need only their slots and attributes."""
        named = (rule for rule in self.rules.values() if not rule.pixel_only)
        as_found: dict[str, Any] = {"listed": True, "joined": False, "shift": (0, 0), "size": (None, None)}
        return replace(self, rules={own.category: replace(own, **as_found) for own in named}, absences=())


@functools.cache
def layout_of(game: str) -> Layout | None:
    path = FOLDER / f"{game}.json"
    return Layout.from_dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else None
