"""Asteroids."""

from ocperception.games.audited_game import AuditedGame

GAME = AuditedGame(
    name="Asteroids",
    classes={"Player": 1, "Asteroid": 30, "PlayerMissile": 2},
)
