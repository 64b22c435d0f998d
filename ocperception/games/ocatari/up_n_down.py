"""UpNDown. OCAtari's table of classes has the player alone, though its decoder reports trucks and flags too."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="UpNDown",
    classes={"Player": 1},
    drawn_rules={"Player": HasColors((0x000000, 0xC0C0C0))},
)
