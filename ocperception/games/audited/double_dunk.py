"""DoubleDunk."""

from ocperception.games.audited_game import AuditedGame
from ocperception.games.drawn_rules import HasColors

GAME = AuditedGame(
    name="DoubleDunk",
    classes={"Player_Small": 1, "Player_Big": 1, "Opponent_Small": 1, "Opponent_Big": 1, "Ball": 1},
    scenery={"Basket": 1, "Backboard": 1},
    drawn_rules={"Ball": HasColors((0x904811,))},
)
