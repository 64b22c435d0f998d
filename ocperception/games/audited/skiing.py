"""Skiing."""

from ocperception.games.audited_game import AuditedGame
from ocperception.games.repairs import clip

GAME = AuditedGame(
    name="Skiing",
    classes={"Player": 1, "Tree": 6, "Mogul": 3, "Flag": 4},
    repairs=(clip("Tree Mogul Flag", (8, 0, 152, 210)),),  # The borders are black.
)
