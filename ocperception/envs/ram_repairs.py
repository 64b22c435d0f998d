"""Corrections that make OCAtari's boxes agree with what the console draws."""

from collections.abc import Callable

RamObject = tuple[str, int, int, int, int]
"""Class name, `x`, `y`, `w`, `h`."""
Repair = Callable[[list[RamObject], list[int]], list[RamObject]]

_PONG_MOVERS = ("Player", "Ball", "Enemy")


def _pong(objects: list[RamObject], ram: list[int]) -> list[RamObject]:
    """Paddles are 16 rows tall, not 15, and the player's moves in pairs of rows."""
    repaired = [thing for thing in objects if thing[0] not in _PONG_MOVERS]
    for name, x, y, w, h in objects:
        if name == "Ball":
            # Near the right edge the beam has not yet passed the ball when it is switched on, so it shows a row early.
            early = x >= (133 if y % 2 else 152)
            repaired.append((name, x, y - early, w, h))
        elif name == "Player":
            repaired.append((name, x, (ram[51] - 13) & ~1, w, 16))
        elif name == "Enemy":
            repaired.append((name, x, ram[50] - 15, w, 16))
    return repaired


REPAIRS: dict[str, Repair] = {"Pong": _pong}
