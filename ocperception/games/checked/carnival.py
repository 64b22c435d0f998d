"""Carnival."""

from ocperception.core.games import Game
from ocperception.core.schema import SlotSchema
from ocperception.games.drawn_rules import HasColors
from ocperception.games.levels import Levels
from ocperception.games.profile import CheckedGame
from ocperception.games.readers import SCREEN_WIDTH, RamObject
from ocperception.games.tuning import Departure, PaperSettings

# By sprite address: name, y offset, height.
_TARGETS = {0: ("Duck", 0, 15), 16: ("Rabbit", 0, 15), 32: ("Owl", 0, 15), 48: ("ExtraBullets", 6, 9)}
_COPIES = ((0,), (0, 16), (0, 32), (0, 16, 32), (0, 64), (0,), (0, 32, 64), (0,))
"""Where the console repeats a sprite, by the value of its NUSIZ register."""


def _objects(ram: list[int]) -> list[RamObject]:
    found: list[RamObject] = [("Player", ram[2] - 4, 186, 6, 13)]
    if ram[55] > 14:
        sag = 6 if ram[55] > 99 else 3 if ram[55] > 95 else 0  # Six spare scanlines lie below the targets.
        found.append(("PlayerMissile", ram[4] - 5, ram[55] + sag, 1, 5))
    for group in range(6):
        if ram[24 + 2 * group] in _TARGETS:
            name, offset, h = _TARGETS[ram[24 + 2 * group]]
            x, y = ram[18 + group] - 4, 89 - 21 * (group // 2) + offset
            found += [(name, (x + copy) % SCREEN_WIDTH, y, 8, h) for copy in _COPIES[ram[36 + group] & 7]]
    if ram[121] != 84:  # The blank sprite.
        found.append(("Wheel", 70, 15, 28, 12))
    if ram[1] < 56:
        x = ram[111] - 4
        if ram[81] == 0:  # The duck has moved since it was drawn.
            x += 1 if ram[43] & 0x80 else -(ram[43] >> 6)
        found.append(("FlyingDuck", x, ram[1] + 109, 16, 15))
    return found


def _count_targets(ram: list[int]) -> int:
    return sum(name in ("Duck", "Rabbit", "Owl") for name, *_ in _objects(ram))


def _next_level(level: int, old: list[int], new: list[int]) -> int:
    """A new round fills the gallery at once."""
    return level + (_count_targets(new) > _count_targets(old) + 8)


GAME = CheckedGame(
    spec=Game(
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
    read_ram=_objects,
    drawn_rules={
        "Player": HasColors((0x429E82,)),
        "PlayerMissile": HasColors((0xB7C25F,), share=0.2),
        "Rabbit": HasColors((0xC0C0C0,)),
        "Duck": HasColors((0xBBBB35,)),
        "ExtraBullets": HasColors((0xC0C0C0,)),
        "Owl": HasColors((0xD65C5C,)),
        "Wheel": HasColors((0x2D57B0, 0x1A661A, 0x7D30AD, 0xA26221)),
        "FlyingDuck": HasColors((0xBBBB35,)),
    },
    levels=Levels("round", _next_level),
    paper=PaperSettings(experiments=("discovery",), slots=50, slot_continuity_weight=1),
    recipes={
        # The game ends with the last bullet, but the vector does not say how many are left. So misses cost, as does a
        # duck that lands and eats bullets, and every hit pays, since spare bullets and flying ducks give no points.
        "dueling-dqn": {
            "network": {"net_arch": [128, 128], "nearest": 1, "aim": True},
            "reward_unit": 200.0,
            "departures": (
                Departure("PlayerMissile", top=0, bottom=59, reward=-0.6),
                Departure("PlayerMissile", top=59, bottom=180, reward=1.0),
                Departure("FlyingDuck", top=165, bottom=214, reward=-4.0),
            ),
            "options": {"gamma": 0.97, "n_steps": 8, "exploration_final_eps": 0.02},
        },
    },
)
