"""Pong."""

from ocperception.core.games import Game
from ocperception.core.schema import SlotSchema
from ocperception.games.drawn_rules import AlwaysDrawn
from ocperception.games.profile import CheckedGame
from ocperception.games.readers import RamObject
from ocperception.games.tuning import PaperSettings


def _objects(ram: list[int]) -> list[RamObject]:
    found: list[RamObject] = [("Player", 140, (ram[51] - 13) & ~1, 4, 16)]  # It moves in pairs of rows.
    if ram[54] and ram[49] > 49:
        x, y = ram[49] - 49, ram[54] - 14
        # Near the right edge the beam has not yet passed the ball when it is switched on, so it shows a row early.
        found.append(("Ball", x, y - (x >= (133 if y % 2 else 152)), 2, 4))
    if ram[50] > 33:
        found.append(("Enemy", 16, ram[50] - 15, 4, 16))
    return found


GAME = CheckedGame(
    spec=Game("Pong", SlotSchema({"Player": 1, "Ball": 1, "Enemy": 1}), playfield=(0, 34, 160, 194)),
    read_ram=_objects,
    drawn_rules={"Player": AlwaysDrawn(), "Ball": AlwaysDrawn(), "Enemy": AlwaysDrawn()},
    paper=PaperSettings(experiments=("discovery", "play"), slots=10, slot_continuity_weight=1, count_tolerance=1.5),
)
