"""Bowling."""

from ocperception.games.audited_game import AuditedGame

GAME = AuditedGame(
    name="Bowling",
    classes={"Player": 1, "Ball": 1, "Pin": 10},
)
