"""DoubleDunk."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="DoubleDunk",
    classes={"Player_Small": 1, "Player_Big": 1, "Opponent_Small": 1, "Opponent_Big": 1, "Ball": 1},
    scenery={"Basket": 1, "Backboard": 1},
    drawn_rules={"Ball": HasColors((0x904811,))},
)
