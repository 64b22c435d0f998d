"""Berzerk."""

from ocperception.games.audited_game import AuditedGame
from ocperception.games.drawn_rules import HasColors

GAME = AuditedGame(
    name="Berzerk",
    classes={"Player": 1, "Enemy": 8, "PlayerMissile": 1, "EnemyMissile": 1},
    drawn_rules={"Player": HasColors((0xF0AA67,))},
)
