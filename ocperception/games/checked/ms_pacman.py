"""Ms. Pac-Man."""

import functools

from ocperception.core.games import Game
from ocperception.core.schema import ObjectClass, SlotSchema
from ocperception.games.drawn_rules import HasColors
from ocperception.games.levels import Levels
from ocperception.games.profile import CheckedGame
from ocperception.games.readers import SCREEN_WIDTH, RamObject
from ocperception.games.tuning import PaperSettings

_MAZE_COLORS = (0xE46F6F, 0x656FE4, 0xAAAAAA, 0xD6D6D6, 0x6E9C42)
# By bit of the byte that holds them: x, y.
_POWER_PILLS = ((4, 148, 146), (8, 148, 14), (16, 8, 147), (32, 8, 15))
_HEADINGS = ((0, -1), (1, 0), (0, 1), (-1, 0))


def _walker(name: str, x: int, y: int) -> RamObject:
    """In a tunnel, a sprite shows at both edges of the screen; the box is on the larger part."""
    return name, (x - 8) % SCREEN_WIDTH - 4, y + 1, 8, 10


def _objects(ram: list[int]) -> list[RamObject]:
    found = [_walker("Player", ram[10], ram[16])]
    if not 78 <= ram[39] <= 83:  # The ghosts leave while the player dies.
        # Ghosts move by one or two pixels after they are drawn, in frames that leave these marks on the stack.
        lead = ram[124] in (77, 145)
        for ghost in range((ram[19] & 3) + 1):
            caged = ram[1 + ghost] >> 4 == 7  # There, the heading does not give the motion.
            dx, dy = (0, 0) if caged else _HEADINGS[ram[1 + ghost] & 3]
            found.append(_walker("Ghost", ram[6 + ghost] - lead * dx, ram[12 + ghost] - lead * dy))
    if ram[11] and ram[17]:
        found.append(_walker("Fruit", ram[11], ram[17]))
    found += [("PowerPill", x, y, 4, 7) for bit, x, y in _POWER_PILLS if ram[117] & bit]
    return found


# Where each maze has pills: the left half of each row, which the right half mirrors. RAM has set bits under walls too.
_MAZES = (
    "111101111 000101000 111111111 010100100 110111111 010000100 011111100 "
    "010000100 110111111 010101010 111101011 100101110 000100010 111111111",
    "111111111 000001000 110111011 010101010 010101111 111100100 100111100 "
    "100100100 100101111 111111000 001001011 111101110 000101000 111101111",
    "111111011 000101110 111101011 001001000 111111111 100100100 101110100 "
    "101010100 111011111 001001010 111111011 101001110 001001010 111111011",
    "111111111 001001000 101111011 100101010 111101111 010100100 110111100 "
    "000100100 110101111 010101010 111111011 101001000 001001011 111111110",
)
_PILL_ROWS = tuple(tuple(half + half[::-1] for half in maze.split()) for maze in _MAZES)
# By column: which of the row's three bytes holds the pill, and which bit.
_PILL_BITS = (
    *((0, 6), (1, 7), (1, 5), (1, 3), (1, 1), (2, 0), (2, 2), (2, 4), (2, 6)),
    *((1, 6), (1, 4), (1, 2), (1, 0), (2, 1), (2, 3), (2, 5), (2, 7), (0, 4)),
)


@functools.lru_cache(maxsize=1024)
def _pill_row(maze: int, row: int, *held: int) -> tuple[RamObject, ...]:
    return tuple(
        ("Pill", 8 + 8 * column + 4 * (column > 8), 7 + 12 * row, 4, 2)
        for column, (byte, bit) in enumerate(_PILL_BITS)
        if _PILL_ROWS[maze][row][column] == "1" and held[byte] >> bit & 1
    )


def _pills(ram: list[int]) -> list[RamObject]:
    return [pill for row in range(14) for pill in _pill_row(ram[0] & 3, row, *ram[59 + 3 * row : 62 + 3 * row])]


def _next_level(level: int, old: list[int], new: list[int]) -> int:
    """The low two bits of byte 0 give the maze."""
    return (new[0] & 3) + 1


GAME = CheckedGame(
    spec=Game(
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
    read_ram=_objects,
    read_optional={"Pill": _pills},
    in_fixed_order="Ghost",
    drawn_rules={
        "Player": HasColors((0xD2A44A,), share=0.05),
        # Four ghosts, then blue and white for edible ones.
        "Ghost": HasColors((0xB47A30, 0x54B899, 0xC659B3, 0xC84848, 0x4272C2, 0xD6D6D6), share=0.4),
        "Fruit": HasColors((0xB83232, 0xC66C3A, 0xA2A22A, 0x6E9C42, 0xC3903D), share=0.2),
        "PowerPill": HasColors(_MAZE_COLORS, share=0.4),
        "Pill": HasColors(_MAZE_COLORS, share=0.4),
    },
    levels=Levels("maze", _next_level),
    paper=PaperSettings(experiments=("discovery", "ablation"), count_tolerance=1.5),
    recipes={"dueling-dqn": {"reward_unit": 10.0, "max_reward": 5.0, "life_penalty": 5.0}},
)
