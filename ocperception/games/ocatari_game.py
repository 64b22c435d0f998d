"""A game whose objects come from OCAtari's decoder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.extras import is_installed
from ocperception.core.games import Game
from ocperception.core.schema import ObjectClass, SlotSchema
from ocperception.games.drawn_rules import DrawnRule
from ocperception.games.ocatari_decoder import OCAtariDecoder, capacities
from ocperception.games.profile import GameProfile
from ocperception.games.readers import RamObject, RamReader
from ocperception.games.repairs import Repair, clipped


@dataclass(frozen=True, kw_only=True)
class OCAtariGame(GameProfile):
    """OCAtari's objects, sorted and repaired. It takes the keywords of `GameProfile` too.

    With a name alone it stands for any game without a module: the objects are OCAtari's as they are, if it knows the
    game. Scenery and HUD are optional classes, since a detector that learns from motion may never fill their slots.

    Args:
        name: As ALE spells it, or the name of any other env or recording.
        classes: The capacity of each class that moves, changes or vanishes in the playfield, with `Player` first.
        scenery: The same for fixed things, such as ladders and walls.
        hud: The same for displays.
        aliases: Our name for an OCAtari class that is right but for its name. The repairs use ours.
        stale: Classes, by OCAtari's names, whose objects its decoder sets in each step but fails to remove.
        repairs: They run in order.
        drawn_rules: For the classes in which contrast misleads.
    """

    checked: ClassVar[bool] = False
    name: str = field()
    classes: Mapping[str, int] = field(default_factory=dict)
    scenery: Mapping[str, int] = field(default_factory=dict)
    hud: Mapping[str, int] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    stale: Sequence[str] = ()
    repairs: Sequence[Repair] = ()
    drawn_rules: Mapping[str, DrawnRule] = field(default_factory=dict)

    def __post_init__(self) -> None:
        apart = (*self.scenery, *self.hud)
        self.__dict__.update(optional_classes=apart, scenery_and_hud=apart)
        self.__dict__.update(has_module=bool(self.classes), has_repairs=bool(self.repairs))
        if unknown := {*self.drawn_rules, *self.aliases.values()} - {*self.classes, *apart}:
            raise ValueError(f"{self.name} has a drawn rule or an alias for {sorted(unknown)}, but no such class")

    def has_ram_objects(self) -> bool:
        try:
            return is_installed("ocatari") and bool(capacities(self.name))
        except ValueError:
            return False

    def describe(self, frame_size: tuple[int, int]) -> Game:
        height, width = frame_size
        apart = tuple(ObjectClass(*kind) for kind in (*self.scenery.items(), *self.hud.items()))
        schema = SlotSchema(self.classes or capacities(self.name), frame_size)
        return Game(self.name, schema, (0, 0, width, height), self.may_flicker, apart, repaired=self.has_module)

    def ram_reader(self, spec: Game, hud: bool) -> RamReader:
        return OCAtariDecoder(self.name, hud, self.stale)

    def unrepaired(self) -> GameProfile:
        return OCAtariGame(name=self.name)

    def repair(self, objects: list[RamObject], frame_size: tuple[int, int]) -> list[RamObject]:
        screen = 0, 0, frame_size[1], frame_size[0]
        objects = clipped(objects, screen)  # As stored labels are, so that both give the same.
        if self.aliases:
            objects = [(self.aliases.get(thing[0], thing[0]), *thing[1:]) for thing in objects]
        for repair in self.repairs:
            objects = repair(objects)
        return list(dict.fromkeys(clipped(objects, screen) if self.repairs else objects))

    def ocatari_name(self, name: str) -> str:
        return next((theirs for theirs, ours in self.aliases.items() if ours == name), name)

    def drawn(self, frame: np.ndarray, objects: Detections) -> np.ndarray:
        from ocperception.games.drawn_pixels import drawn_by_contrast, drawn_by_rules  # It loads numba.

        shown = drawn_by_contrast(frame, objects)
        if self.drawn_rules:
            ruled = np.isin(objects.labels, list(self.drawn_rules))
            shown[ruled] = drawn_by_rules(self.drawn_rules, frame, objects)[ruled]
        return shown
