"""How far play got in the games that have levels, so that a model card can say what training never saw."""

from collections.abc import Callable
from typing import NamedTuple

from ocperception.envs.ram_readers import READERS


class Levels(NamedTuple):
    noun: str
    advance: Callable[[int, list[int], list[int]], int]
    """From the level so far, and the RAM before and after a step, to the level now."""


def _targets(ram: list[int]) -> int:
    return sum(name in ("Duck", "Rabbit", "Owl") for name, *_ in READERS["Carnival"](ram))


LEVELS = {
    "Carnival": Levels("round", lambda level, old, new: level + (_targets(old) <= 1 and _targets(new) > 8)),
    "MsPacman": Levels("level", lambda level, old, new: level + (old[119] > 140 and new[119] == 0)),  # Pills eaten.
    "Riverraid": Levels("river section", lambda level, old, new: max(level, new[61])),
    "SpaceInvaders": Levels("wave", lambda level, old, new: level + (old[17] <= 1 < new[17])),  # Aliens left.
}
