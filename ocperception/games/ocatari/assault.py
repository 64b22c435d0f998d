"""Assault."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip, drop, shift

GAME = OCAtariGame(
    name="Assault",
    classes={"Player": 1, "MotherShip": 1, "Enemy": 3, "EnemyMissile": 1, "PlayerMissileVertical": 1},
    repairs=(
        drop("PlayerMissileHorizontal"),  # OCAtari simulates its flight, and is on the sprite in under 3% of frames.
        drop("EnemyMissile", where=lambda box: box.y >= 160 and box.h > 6),  # Spent ones stay at the ground.
        shift("EnemyMissile", 6, 5, h=8, where=lambda box: box.h == 6),
        shift("EnemyMissile", -8, -1, w=8, where=lambda box: box.h == 16),
        drop("EnemyMissile", where=lambda box: box.y == 167),  # Small spent ones, on the ground's line.
        clip("EnemyMissile", (0, 0, 160, 187)),
    ),
    drawn_rules={"EnemyMissile": HasColors((0xBBBB35, 0x548AD2, 0x5CBA5C, 0xD65C5C), reach=(1, 0))},
)
