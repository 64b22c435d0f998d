"""Gopher."""

from ocperception.games.drawn_rules import AlwaysDrawn, HasColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import shift

GAME = OCAtariGame(
    name="Gopher",
    classes={"Player": 1, "Gopher": 1, "Carrot": 3, "Hole": 6, "Bird": 1},
    scenery={"Floor": 1},
    repairs=(shift("Player", w=13),),
    drawn_rules={"Gopher": HasColors((0x482C00,)), "Floor": AlwaysDrawn()},
)
