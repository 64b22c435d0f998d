"""Makes OCAtari's list of objects from ours."""

from collections.abc import Sequence

import numpy as np

from ocperception.compat.fixtures import FixtureFinder
from ocperception.compat.game_objects import GameObject, NoObject, Sighting, new_object
from ocperception.compat.layout import Layout, Rule
from ocperception.compat.memory import Memory
from ocperception.compat.seating import Seating
from ocperception.compat.traits import Describer, Traits, decide, locate
from ocperception.core.detections import Detections


def sighting(rule: Rule, slot: int, track: int, traits: Traits) -> Sighting:
    attributes = {name: decide(tree, traits) for name, tree in rule.attributes.items()}
    box = *locate(rule.shift, traits), rule.size[0] or traits[2], rule.size[1] or traits[3]
    return Sighting(rule.categories.get(str(slot), rule.category), box, attributes, track)


class OCAtariSlots:
    """Follows a layout. Objects of a class that has no rule there are left out."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self._find_fixtures = layout, FixtureFinder(layout.fixtures)
        self._meanings = [list(layout.meanings.get(name, ["POSITION"])) for name in layout.categories]
        self.reset()

    def reset(self) -> None:
        rules, meanings = self.layout.rules, self.layout.meanings
        shaped = [name for name, rule in rules.items() if "ORIENTATION" in meanings.get(rule.category, ())]
        self._describe = Describer([name for name, rule in rules.items() if rule.joined], shaped)
        self._seatings = {name: Seating(rule) for name, rule in rules.items()}
        self._slot_objects = [self._new(slot, name) for slot, name in enumerate(self.layout.categories)]
        self._empty = [NoObject(len(thing._nsrepr)) for thing in self._slot_objects]
        self.objects: list[GameObject] = list(self._empty)
        self._memory = Memory(self.layout.categories)

    def _new(self, slot: int, category: str) -> GameObject:
        thing = new_object(category)
        thing._ns_meaning = self._meanings[slot]
        return thing

    def update(self, found: Detections, looks: np.ndarray, frames: Sequence[np.ndarray]) -> None:
        """Take one step's tracked objects, their `LOOKS`, and the frames that they were found in, the latest last."""
        seen = self.seat(self._describe(found, looks, frames)) | self._find_fixtures(frames[-1])
        if self.layout.absences:
            self._memory.see(seen)
        for absence in self.layout.absences:
            for slot in absence.slots:
                if slot not in seen and (supposed := self._memory.suppose(slot, absence)):
                    seen[slot] = supposed
        for slot, thing in enumerate(self._slot_objects):
            if (own := seen.get(slot)) is not None:
                if own.category != thing.category:
                    thing = self._slot_objects[slot] = self._new(slot, own.category)
                thing._see(own, frames)
            elif thing.visible:
                thing.visible = False
                if not slot:
                    thing.xy = thing.prev_xy = thing.wh = (0, 0)
            # Scripts keep the player's object from a reset, whose frame may not show it yet.
            self.objects[slot] = thing if thing.visible or not slot else self._empty[slot]

    def seat(self, classes: dict[str, dict[int, Traits]]) -> dict[int, Sighting]:
        """One step's objects by slot."""
        seen: dict[int, Sighting] = {}
        for name, rule in self.layout.rules.items():
            things = classes.get(name, {})
            for track, slot in self._seatings[name].update(things, seen).items():
                seen[slot] = sighting(rule, slot, track, things[track])
        return seen

    def state(self) -> list[int]:
        """Each slot's x and y, or what else it means; zeros for an empty one."""
        return [value for thing in self.objects for value in thing._nsrepr]

    def meanings(self) -> list[str]:
        return [f"{name} ({own})" for name, own in zip(self.layout.categories, self._meanings, strict=True)]
