"""Bowling."""

from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="Bowling",
    classes={"Player": 1, "Ball": 1, "Pin": 10},
)
