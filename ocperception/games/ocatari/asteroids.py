"""Asteroids."""

from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="Asteroids",
    classes={"Player": 1, "Asteroid": 30, "PlayerMissile": 2},
)
