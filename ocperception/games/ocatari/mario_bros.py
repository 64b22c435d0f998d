"""MarioBros."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="MarioBros",
    classes={"Player": 1, "Pest": 4, "Fireball": 1, "PowBlock": 1, "BonusBlock": 1, "BonusCoin": 8},
    scenery={"Platform": 7},
    drawn_rules={"Fireball": HasColors((0xE39759,))},
)
