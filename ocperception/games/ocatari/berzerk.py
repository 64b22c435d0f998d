"""Berzerk."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="Berzerk",
    classes={"Player": 1, "Enemy": 8, "PlayerMissile": 1, "EnemyMissile": 1},
    drawn_rules={"Player": HasColors((0xF0AA67,))},
)
