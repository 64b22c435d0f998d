"""Qbert."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame

_PURPLE, _GREEN = HasColors((0x9246C0,)), HasColors((0x328432,))

GAME = OCAtariGame(
    name="Qbert",
    classes={"Player": 1, "Cube": 21, "Disk": 2, "PurpleBall": 1, "RedBall": 1, "GreenBall": 1, "Coily": 1, "Sam": 1},
    # Enemies stay in RAM once they are gone, and the cubes' sides are striped.
    drawn_rules={
        "Player": HasColors((0xB55328,)),
        "PurpleBall": _PURPLE,
        "Coily": _PURPLE,
        "GreenBall": _GREEN,
        "Sam": _GREEN,
    },
)
