"""Pooyan."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="Pooyan",
    classes={"Player": 1, "Arrow": 1, "Bait": 1, "Balloon": 6, "Enemy": 7, "Stone": 1, "Rock": 1},
    drawn_rules={"Arrow": HasColors((0xECECEC,), reach=(0, 1))},  # It is one row high, and at times a row lower.
)
