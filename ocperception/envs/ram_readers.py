"""Objects straight from RAM, for the checked games.

A reader is a pure function of the 128 bytes, so frame skips, resets and other envs cannot disturb it. It may give
boxes that repeat or leave the screen: `RamDecoder` merges and clips them. Offsets were measured against the screen.
"""

import functools
from collections.abc import Callable

RamObject = tuple[str, int, int, int, int]
"""Class name, `x`, `y`, `w`, `h`."""
Reader = Callable[[list[int]], list[RamObject]]

_WIDTH = 160

# Name, x offset, width, height.
_RAIDERS = (("Enemy25", -3, 16, 18), ("Enemy50", -3, 14, 16), ("Enemy75", -1, 14, 16), ("Enemy100", -3, 14, 14))
_ROOFS_BY_DAMAGE = (180, 180, 180, 181, 183, 187, 188, 190, 195, 190, 186, 184, 184, 204)
_PARKED = 248
"""The x of an AirRaid missile that is not in flight."""


def _air_raid(ram: list[int]) -> list[RamObject]:
    # Placing a parked missile takes an extra scanline, which pushes the whole picture down.
    sag = (ram[84] == _PARKED) + (ram[86] == _PARKED)
    found: list[RamObject] = []
    if ram[102] < 128 or ram[99] < 4:  # A wreck is gone after its fourth picture.
        found.append(("Player", ram[19] - 3, 156 + sag, 14, 12))
    for index in range(2):
        x = (ram[20 + index] - 4 + (ram[94] & 1)) % _WIDTH  # In every other frame it has moved since it was drawn.
        roof = _ROOFS_BY_DAMAGE[min(ram[27 + index], len(_ROOFS_BY_DAMAGE) - 1)]
        found += [("Building", left, roof + sag, 32, 210 - roof) for left in (x, x - _WIDTH)]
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


def _boxing(ram: list[int]) -> list[RamObject]:
    crossed = ram[5] >> 2 & 1  # Once the boxers have changed sides, each is drawn at the other's offset.
    # A boxer who is knocked back has moved on by two rows since he was drawn.
    lead = 2 if ram[83] & 2 else -2
    player_lead, enemy_lead = (lead * (ram[56 + side] > 4 or ram[74 + side] > 167) for side in (0, 4))
    return [
        ("Player", ram[32] + 5 + crossed, ram[34] + 38 - crossed + player_lead, 14, 46),
        ("Enemy", ram[33] + 4 - crossed, ram[35] + 38 + crossed + enemy_lead, 14, 46),
    ]


# By sprite address: name, y offset, height.
_TARGETS = {0: ("Duck", 0, 15), 16: ("Rabbit", 0, 15), 32: ("Owl", 0, 15), 48: ("ExtraBullets", 6, 9)}
_COPIES = ((0,), (0, 16), (0, 32), (0, 16, 32), (0, 64), (0,), (0, 32, 64), (0,))
"""Where the console repeats a sprite, by the value of its NUSIZ register."""


def _carnival(ram: list[int]) -> list[RamObject]:
    found: list[RamObject] = [("Player", ram[2] - 4, 186, 6, 13)]
    if ram[55] > 14:
        sag = 6 if ram[55] > 99 else 3 if ram[55] > 95 else 0  # Six spare scanlines lie below the targets.
        found.append(("PlayerMissile", ram[4] - 5, ram[55] + sag, 1, 5))
    for group in range(6):
        if ram[24 + 2 * group] in _TARGETS:
            name, offset, h = _TARGETS[ram[24 + 2 * group]]
            x, y = ram[18 + group] - 4, 89 - 21 * (group // 2) + offset
            found += [(name, (x + copy) % _WIDTH, y, 8, h) for copy in _COPIES[ram[36 + group] & 7]]
    if ram[121] != 84:  # The blank sprite.
        found.append(("Wheel", 70, 15, 28, 12))
    if ram[1] < 56:
        x = ram[111] - 4
        if ram[81] == 0:  # The duck has moved since it was drawn.
            x += 1 if ram[43] & 0x80 else -(ram[43] >> 6)
        found.append(("FlyingDuck", x, ram[1] + 109, 16, 15))
    return found


# By bit of the byte that holds them: x, y.
_POWER_PILLS = ((4, 148, 146), (8, 148, 14), (16, 8, 147), (32, 8, 15))
_HEADINGS = ((0, -1), (1, 0), (0, 1), (-1, 0))


def _walker(name: str, x: int, y: int) -> RamObject:
    """In a tunnel, a sprite shows at both edges of the screen; the box is on the larger part."""
    return name, (x - 8) % _WIDTH - 4, y + 1, 8, 10


def _ms_pacman(ram: list[int]) -> list[RamObject]:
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


def _pong(ram: list[int]) -> list[RamObject]:
    found: list[RamObject] = [("Player", 140, (ram[51] - 13) & ~1, 4, 16)]  # It moves in pairs of rows.
    if ram[54] and ram[49] > 49:
        x, y = ram[49] - 49, ram[54] - 14
        # Near the right edge the beam has not yet passed the ball when it is switched on, so it shows a row early.
        found.append(("Ball", x, y - (x >= (133 if y % 2 else 152)), 2, 4))
    if ram[50] > 33:
        found.append(("Enemy", 16, ram[50] - 15, 4, 16))
    return found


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


def _riverraid(ram: list[int]) -> list[RamObject]:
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
            found.append((name, x % _WIDTH, 32 * (5 - block) + ram[11] + dy, w, h))
    return found


def _shield(x: int, rows: list[int]) -> list[RamObject]:
    """The box of what is left of a shield, whose bitmap has a byte for every two scanlines."""
    left = [index for index, row in enumerate(rows) if row]
    if not left:
        return []
    columns = functools.reduce(int.__or__, rows)
    first, end = 8 - columns.bit_length(), 9 - (columns & -columns).bit_length()
    return [("Shield", x + first, 157 + 2 * left[0], end - first, 2 * (left[-1] - left[0] + 1))]


def _space_invaders(ram: list[int]) -> list[RamObject]:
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


def _tennis(ram: list[int]) -> list[RamObject]:
    found: list[RamObject] = []
    for name, end in (("Player", ram[80] & 1), ("Enemy", ~ram[80] & 1)):  # RAM lists the far end first.
        x, y = ram[26 + end], 166 - ram[24 + end] + end
        if ram[65 + end] in (1, 2):  # In mid-swing, the racket is stretched out.
            found.append((name, x - 2, y, 16, 23))
        else:
            found.append((name, x + (2 if ram[56 + end] else -2), y, 12, 23))
    for name, line in (("Ball", ram[54]), ("BallShadow", ram[55] if ram[55] != ram[54] else 0)):
        # Only odd lines are drawn, and none behind the net or the score.
        if line & 1 and (3 <= line <= 77 or 91 <= line <= 171):
            found.append((name, ram[16] - 2, 189 - line + (line <= 77), 2, 2))
    return found


READERS: dict[str, Reader] = {
    "AirRaid": _air_raid,
    "Boxing": _boxing,
    "Carnival": _carnival,
    "MsPacman": _ms_pacman,
    "Pong": _pong,
    "Riverraid": _riverraid,
    "SpaceInvaders": _space_invaders,
    "Tennis": _tennis,
}
OPTIONAL_READERS: dict[str, dict[str, Reader]] = {"MsPacman": {"Pill": _pills}}
"""By game and class, readers that run only when the schema has that class."""
IN_FIXED_ORDER = {"MsPacman": "Ghost"}
"""A class whose objects the reader always lists in one order. That tells them apart, as their colours do on pixels."""
