"""Air Raid."""

from ocperception.core.games import Game
from ocperception.core.schema import ObjectClass, SlotSchema
from ocperception.games.drawn_rules import HidesBackground
from ocperception.games.profile import CheckedGame
from ocperception.games.readers import SCREEN_WIDTH, RamObject
from ocperception.games.tuning import PaperSettings

_SKY = (30, 20)
"""Row and column of a pixel that always shows the sky, whose colour changes with every other colour."""
# Name, x offset, width, height.
_RAIDERS = (("Enemy25", -3, 16, 18), ("Enemy50", -3, 14, 16), ("Enemy75", -1, 14, 16), ("Enemy100", -3, 14, 14))
_ROOFS_BY_DAMAGE = (180, 180, 180, 181, 183, 187, 188, 190, 195, 190, 186, 184, 184, 204)
_PARKED = 248
"""The x of a missile that is not in flight."""


def _objects(ram: list[int]) -> list[RamObject]:
    # Placing a parked missile takes an extra scanline, which pushes the whole picture down.
    sag = (ram[84] == _PARKED) + (ram[86] == _PARKED)
    found: list[RamObject] = []
    if ram[102] < 128 or ram[99] < 4:  # A wreck is gone after its fourth picture.
        found.append(("Player", ram[19] - 3, 156 + sag, 14, 12))
    for index in range(2):
        x = (
            ram[20 + index] - 4 + (ram[94] & 1)
        ) % SCREEN_WIDTH  # In every other frame it has moved since it was drawn.
        roof = _ROOFS_BY_DAMAGE[min(ram[27 + index], len(_ROOFS_BY_DAMAGE) - 1)]
        found += [("Building", left, roof + sag, 32, 210 - roof) for left in (x, x - SCREEN_WIDTH)]
    for lane in range(3):
        if ram[43 + lane] & 0x81 == 1:  # In flight, and not exploding.
            name, offset, w, h = _RAIDERS[ram[63 + lane] >> 1 & 3]
            x, y = ram[66 + lane], 195 - ram[29 + lane]
            x += offset + max(0, 2 - x % 15)  # The fine positioning overshoots at two of its 15 steps.
            y += sag - (y + (lane - ram[87]) % 3) % 2  # Lanes take turns on odd and even scanlines.
            found.append((name, x, y, w, min(h, 151 + sag - y)))
    if ram[104] > 127 and 44 <= ram[85] <= 158:
        found.append(("Missile", ram[86] - 5, 194 - ram[85] + sag, 2, 2))
    if ram[103] > 127 and ram[84] not in (0, _PARKED):
        # The sky, the player's band and the town each have their own vertical scale.
        x, altitude = ram[84] - 5, ram[83]
        if altitude >= 44:
            found.append(("Missile", x, 193 - altitude + sag, 2, 2))
        elif altitude >= 35:
            found.append(("Missile", x, 239 - 2 * altitude + sag, 2, 2))
        elif altitude >= 6:
            found.append(("Missile", x, 211 - altitude + sag, 2, 1))
    return found


GAME = CheckedGame(
    spec=Game(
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
    read_ram=_objects,
    drawn_rules={
        **dict.fromkeys(("Player", "Building", "Enemy25", "Enemy50", "Enemy75", "Enemy100"), HidesBackground(_SKY)),
        "Missile": HidesBackground(_SKY, share=0.5, reach=(0, 4)),
    },
    paper=PaperSettings(experiments=("discovery",)),
    recipes={"dueling-dqn": {"always_fire": True}},
)
