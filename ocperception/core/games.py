"""What differs from game to game, as data."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ocperception.core.schema import ObjectClass, SlotSchema

DEFAULT_FRAME_SKIP = 4


@dataclass(frozen=True)
class Game:
    name: str
    schema: SlotSchema
    playfield: tuple[int, int, int, int]
    """`x0, y0, x1, y1` of the area in which relevant objects appear; the HUD lies outside."""
    flickers: bool = False
    """Whether some sprites are drawn on alternate emulator frames only."""
    optional: tuple[ObjectClass, ...] = ()
    """Classes that are too numerous for the default schema."""
    renames: Mapping[str, str | None] = field(default_factory=dict)
    """The user's names for the classes that a classifier or the RAM reports; None for ignored ones."""

    def renamed(self, found: str) -> str | None:
        """The schema's class for a reported one, if it has one."""
        name = self.renames.get(found, found)
        return name if name in self.schema.class_names else None

    @property
    def complete(self) -> Game:
        """This game with all its optional classes."""
        return self.including([kind.name for kind in self.optional])

    def including(self, names: Sequence[str]) -> Game:
        """This game with the named optional classes at the end of its schema.

        >>> GAMES["MsPacman"].including(["Pill"]).schema.class_names[-2:]
        ('PowerPill', 'Pill')
        """
        offered = tuple(kind.name for kind in self.optional)
        if isinstance(names, str) or not isinstance(names, Sequence) or any(name not in offered for name in names):
            choice = f"a sequence of names from {offered}" if offered else "empty: it has no optional classes"
            raise ValueError(f"include for {self.name} must be {choice}; got {names!r}")
        added = [kind for kind in self.optional if kind.name in names]
        schema = SlotSchema([*self.schema.classes, *added], self.schema.frame_size, self.schema.features)
        return replace(self, schema=schema, optional=tuple(kind for kind in self.optional if kind not in added))


GAMES = {
    game.name: game
    for game in (
        Game(
            "AirRaid",
            SlotSchema(
                [
                    ObjectClass("Player"),
                    ObjectClass("Building", 3),
                    *(ObjectClass(f"Enemy{points}", 3, hold=1) for points in (25, 50, 75, 100)),
                    ObjectClass("Missile", 2, hold=1),
                ],
                frame_size=(250, 160),
            ),
            playfield=(0, 30, 160, 212),
            flickers=True,
        ),
        Game(
            "Boxing",
            SlotSchema([ObjectClass("Player", hold=2), ObjectClass("Enemy", hold=2)]),
            playfield=(0, 30, 160, 180),
        ),
        Game(
            "Carnival",
            SlotSchema(
                {
                    "Player": 1,
                    "PlayerMissile": 1,
                    "Rabbit": 9,
                    "Duck": 9,
                    "ExtraBullets": 6,
                    "Owl": 6,
                    "Wheel": 1,
                    "FlyingDuck": 1,
                },
                frame_size=(214, 160),
            ),
            playfield=(8, 14, 160, 200),
        ),
        Game(
            "MsPacman",
            SlotSchema(
                [
                    ObjectClass("Player"),
                    ObjectClass("Ghost", 4, hold=5),
                    ObjectClass("Fruit", hold=5),
                    ObjectClass("PowerPill", 4, hold=2),
                ]
            ),
            playfield=(0, 1, 160, 172),
            flickers=True,
            optional=(ObjectClass("Pill", 154),),
        ),
        Game("Pong", SlotSchema({"Player": 1, "Ball": 1, "Enemy": 1}), playfield=(0, 34, 160, 194)),
        Game(
            "Riverraid",
            SlotSchema(
                {
                    "Player": 1,
                    "PlayerMissile": 1,
                    **dict.fromkeys(("FuelDepot", "Tanker", "Helicopter", "House", "Jet"), 6),
                    "Bridge": 1,
                }
            ),
            playfield=(8, 2, 160, 163),
        ),
        Game(
            "SpaceInvaders",
            SlotSchema(
                [
                    ObjectClass("Player", hold=2),
                    ObjectClass("Shield", 3),
                    ObjectClass("Bullet", 3, hold=1),
                    ObjectClass("Satellite"),
                    ObjectClass("Alien", 36),
                ]
            ),
            playfield=(0, 8, 160, 195),
            flickers=True,
        ),
        Game(
            "Tennis",
            SlotSchema(
                [
                    ObjectClass("Player"),
                    ObjectClass("Enemy"),
                    ObjectClass("Ball", hold=2),
                    ObjectClass("BallShadow", hold=2),
                ]
            ),
            playfield=(8, 14, 160, 190),
        ),
    )
}


def name_key(name: str) -> str:
    """What all spellings of a game share.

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
        raise ValueError(f"Unknown game {name!r}. {hint}")
    return by_key[key]
