"""Space Invaders."""

import functools

from ocperception.core.games import Game
from ocperception.core.schema import ObjectClass, SlotSchema
from ocperception.games.drawn_rules import HasColors
from ocperception.games.levels import Levels
from ocperception.games.profile import CheckedGame
from ocperception.games.readers import RamObject
from ocperception.games.tuning import PaperSettings


def _shield(x: int, rows: list[int]) -> list[RamObject]:
    """The box of what is left of a shield, whose bitmap has a byte for every two scanlines."""
    left = [index for index, row in enumerate(rows) if row]
    if not left:
        return []
    columns = functools.reduce(int.__or__, rows)
    first, end = 8 - columns.bit_length(), 9 - (columns & -columns).bit_length()
    return [("Shield", x + first, 157 + 2 * left[0], end - first, 2 * (left[-1] - left[0] + 1))]


def _objects(ram: list[int]) -> list[RamObject]:
    found: list[RamObject] = []
    if ram[24] < 128:  # The aliens have not landed.
        found.append(("Player", ram[28] - 1, 185, 7, 10))
    if ram[24] & 64:  # Shields vanish when the aliens reach them.
        for index in range(3):
            found += _shield(ram[27] - 1 + 32 * index, ram[43 + 9 * index : 52 + 9 * index])
    satellite = ram[30] != 180
    if satellite and ram[72] & 0x39 != 0x39:  # Not exploding.
        found.append(("Satellite", ram[30] - 1, 12, 7, 8))
    for shot in (81, 82, 85, 86):
        # The score hides shots, except while the satellite takes its place.
        if (0 if satellite else 9) <= ram[shot] < 96:
            found.append(("Bullet", ram[shot + 2] - 2, 2 * ram[shot] + (4 if ram[shot] > 14 else 1), 1, 8))
    left, bottom = ram[26] - 1, 121 + 2 * ram[16]
    for row in range(6):
        alive, y = ram[18 + row], bottom - 18 * row
        found += [("Alien", left + 16 * column, y, 8, 10) for column in range(6) if alive >> column & 1]
    return found


def _next_level(level: int, old: list[int], new: list[int]) -> int:
    """Byte 17 counts the aliens that are left."""
    return level + (new[17] > old[17])


GAME = CheckedGame(
    spec=Game(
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
    read_ram=_objects,
    drawn_rules={
        "Player": HasColors((0x328432,)),
        "Shield": HasColors((0xB55328,)),
        "Bullet": HasColors((0x8E8E8E,), share=0.25),
        "Satellite": HasColors((0x97197A,)),
        "Alien": HasColors((0x86861D,)),
    },
    levels=Levels("wave", _next_level),
    paper=PaperSettings(experiments=("discovery", "ablation"), slots=50, slot_continuity_weight=1),
    recipes={"dueling-dqn": {"always_fire": True}},
)
