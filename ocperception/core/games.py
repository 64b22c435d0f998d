"""A game as bundles store it, and the spellings of its name."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ocperception.core.readings import Readings
from ocperception.core.schema import ObjectClass, SlotSchema

DEFAULT_FRAME_SKIP = 4
_NO_READINGS = Readings()


@dataclass(frozen=True)
class Game:
    """A game's classes, and where they appear.

    Args:
        name: As ALE spells it, or the name of another env or a recording.
        schema: The classes and their slots.
        playfield: `x0, y0, x1, y1` of the area in which relevant objects appear; the HUD lies outside.
        flickers: Whether some sprites are drawn on alternate emulator frames only.
        optional: Classes that are too numerous for the default schema.
        renames: The user's names for the classes that a classifier or the RAM reports; None for ignored ones.
        repaired: Whether RAM objects pass through the game's module. Otherwise they are OCAtari's as they are.
        turns: If it flickers, the frames within which each sprite is drawn: 2, 3 or 4.
        unnamed: The found classes that RAM does not name. Where others have its names, the twin lacks these.
        in_parts: The found classes whose objects are so long that the network reports them in parts.
        readings: What can be read from its frames beside the boxes.
    """

    name: str
    schema: SlotSchema
    playfield: tuple[int, int, int, int]
    flickers: bool = False
    optional: tuple[ObjectClass, ...] = ()
    renames: Mapping[str, str | None] = field(default_factory=dict)
    repaired: bool = True
    turns: int = 4
    unnamed: tuple[str, ...] = ()
    in_parts: tuple[str, ...] = ()
    readings: Readings = _NO_READINGS

    @property
    def flicker_frames(self) -> int:
        """The last emulator frames of a step that have to be looked at."""
        return self.turns if self.flickers else 1

    def renamed(self, found: str) -> str | None:
        """The schema's class for a reported one, if it has one."""
        name = self.renames.get(found, found)
        return name if name in self.schema.class_names else None

    @property
    def complete(self) -> Game:
        """This game with all its optional classes."""
        return self.including([kind.name for kind in self.optional])

    def including(self, names: Sequence[str]) -> Game:
        """This game with the named optional classes at the end of its schema. Those that it has stay as they are.

        Example:
            >>> maze = Game("Maze", SlotSchema({"Player": 1}), (0, 0, 160, 210), optional=(ObjectClass("Pill", 9),))
            >>> maze.including(["Pill"]).schema.class_names
            ('Player', 'Pill')
        """
        offered = tuple(kind.name for kind in self.optional)
        known = offered + self.schema.class_names
        if isinstance(names, str) or not isinstance(names, Sequence) or any(name not in known for name in names):
            choice = f"a sequence of names from {offered}" if offered else "empty: it has no optional classes"
            raise ValueError(f"include for {self.name} must be {choice}; got {names!r}")
        return self.with_classes([*self.schema.classes, *(kind for kind in self.optional if kind.name in names)])

    def with_classes(self, classes: Iterable[ObjectClass]) -> Game:
        """This game with slots for these classes alone. Optional ones among them are so no longer."""
        schema = self.schema.with_classes(classes)
        optional = tuple(kind for kind in self.optional if kind.name not in schema.class_names)
        return replace(self, schema=schema, optional=optional)


def name_key(name: str) -> str:
    """What all spellings of a game share.

    Example:
        >>> name_key("Space Invaders") == name_key("space_invaders") == name_key("ALE/SpaceInvaders-v5")
        True
    """
    bare = re.sub(r"^ale/|(noframeskip|deterministic)?-v\d$", "", name.strip().lower())
    return re.sub(r"[\s_.'-]", "", bare)


def match_name(name: str, known: list[str]) -> str:
    """The entry of `known` that `name` spells."""
    by_key = {name_key(candidate): candidate for candidate in known}
    key = name_key(str(name)[:100])
    if key not in by_key:
        close = [by_key[other] for other in difflib.get_close_matches(key, by_key)]
        hint = f"Did you mean {' or '.join(close)}?" if close else "Use an ALE name such as Pong or SpaceInvaders."
        if os.path.isdir(str(name)):  # noqa: PTH112  # A Path raises for a long name.
            hint += " A folder goes after an option, such as --bundle or --agent."
        raise ValueError(f"Unknown game {name!r}. {hint}")
    return by_key[key]
