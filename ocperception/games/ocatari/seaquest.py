"""Seaquest."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip, shift

GAME = OCAtariGame(
    name="Seaquest",
    classes={
        "Player": 1,
        "Shark": 12,
        "Submarine": 12,
        "Diver": 4,
        "EnemyMissile": 4,
        "SurfaceSubmarine": 1,
        "PlayerMissile": 1,
    },
    hud={"OxygenBar": 1, "CollectedDiver": 6},
    repairs=(
        shift("EnemyMissile", -1),
        clip("Shark Submarine SurfaceSubmarine Diver EnemyMissile PlayerMissile", (8, 0, 160, 210)),  # Blank columns.
    ),
    drawn_rules=dict.fromkeys(("Diver", "EnemyMissile"), HasColors((0x4248C8,))),
)
