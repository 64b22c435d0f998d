"""Pooyan."""

from ocperception.games.audited_game import AuditedGame
from ocperception.games.drawn_rules import HasColors

GAME = AuditedGame(
    name="Pooyan",
    classes={"Player": 1, "Arrow": 1, "Bait": 1, "Balloon": 6, "Enemy": 7, "Stone": 1, "Rock": 1},
    drawn_rules={"Arrow": HasColors((0xECECEC,), reach=(0, 1))},  # It is one row high, and at times a row lower.
)
