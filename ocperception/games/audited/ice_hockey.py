"""IceHockey."""

from ocperception.games.audited_game import AuditedGame

GAME = AuditedGame(
    name="IceHockey",
    classes={"Player": 2, "Enemy": 2, "Ball": 1},
)
