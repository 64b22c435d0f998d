"""What differs from game to game, as data."""

import difflib
import re
from dataclasses import dataclass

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


GAMES = {
    game.name: game
    for game in (
        Game(
            "Boxing",
            SlotSchema([ObjectClass("Player", hold=2), ObjectClass("Enemy", hold=2)]),
            playfield=(0, 30, 160, 180),
        ),
        Game("Pong", SlotSchema({"Player": 1, "Ball": 1, "Enemy": 1}), playfield=(0, 34, 160, 194)),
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
