"""River Raid."""

from ocperception.core.games import Game
from ocperception.core.schema import SlotSchema
from ocperception.games.drawn_rules import HasColors
from ocperception.games.levels import Levels
from ocperception.games.profile import CheckedGame
from ocperception.games.readers import SCREEN_WIDTH, RamObject
from ocperception.games.tuning import PaperSettings

# By sprite number (lower ones are explosions): name, x offset, y offset, width, height.
_RIVER_SPRITES = {
    4: ("Jet", 5, -15, 8, 6),
    5: ("Helicopter", 6, -16, 8, 10),
    6: ("Helicopter", 6, -16, 8, 10),
    7: ("Tanker", 7, -13, 16, 8),
    8: ("Bridge", 7, -21, 32, 22),
    9: ("House", 7, -20, 16, 19),
    10: ("FuelDepot", 6, -23, 7, 24),
}
# By sprite address (level, banking, wrecked): x offset, y, width, height.
_RIVER_PLAYER = {187: (1, 145, 7, 13), 205: (2, 145, 5, 14), 223: (1, 147, 7, 11)}


def _objects(ram: list[int]) -> list[RamObject]:
    found: list[RamObject] = []
    # The jet and its missile have moved since they were drawn, if the fraction of a pixel in byte 52 has just wrapped.
    lead = (ram[52] < ram[7]) if ram[4] & 15 <= 8 else -(ram[52] + ram[7] > 255)
    if ram[58] in _RIVER_PLAYER:
        offset, y, w, h = _RIVER_PLAYER[ram[58]]
        found.append(("Player", ram[51] + offset - lead, y, w, h))
    if ram[50] > 19:  # Out of the jet, which has its colour. It is above the screen when not in flight.
        found.append(("PlayerMissile", ram[117] - 1 - lead, 163 - ram[50] - ram[11] % 2, 1, 8))
    # The river is six blocks of 32 rows, from the bottom up, with at most one object in each.
    for block in range(6):
        if ram[32 + block] in _RIVER_SPRITES:
            name, dx, dy, w, h = _RIVER_SPRITES[ram[32 + block]]
            fine = ram[26 + block]  # A signed shift to the left in the high four bits, then the heading.
            x = 15 * ram[20 + block] - ((fine >> 4 ^ 8) - 8) + dx
            if name == "Jet" and fine & 8:  # A jet has moved one pixel since it was drawn.
                x += 2
            found.append((name, x % SCREEN_WIDTH, 32 * (5 - block) + ram[11] + dy, w, h))
    return found


def _next_level(level: int, old: list[int], new: list[int]) -> int:
    """Byte 61 counts the sections."""
    return max(level, new[61])


GAME = CheckedGame(
    spec=Game(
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
    read_ram=_objects,
    drawn_rules={
        "Player": HasColors((0xE8E84A,), share=0.05),
        "PlayerMissile": HasColors((0xE8E84A,), share=0.25, reach=(1, 0)),
        "FuelDepot": HasColors((0xD65C5C, 0xD6D6D6)),
        "Tanker": HasColors((0x000000, 0xA33915, 0x54A0C5)),
        "Helicopter": HasColors((0xD2A44A, 0x004030, 0x000094)),
        "House": HasColors((0x000000, 0xD6D6D6, 0x9ED065, 0x484800)),
        "Jet": HasColors((0x7580F0, 0x75B5EF, 0x75CCEB)),
        "Bridge": HasColors((0x69690F, 0x86861D, 0xBBBB35, 0x7C2C00)),
    },
    levels=Levels("river section", _next_level),
    paper=PaperSettings(
        experiments=("discovery", "ablation"), count_tolerance=1.5, background_components=4, scrolls=True
    ),
    # The detector loses the missile where it touches something, and sprites that the screen's edge cuts.
    recipes={"dueling-dqn": {"steps": 300_000, "always_fire": True, "dropout": 0.05, "occlusion": 0.5}},
)
