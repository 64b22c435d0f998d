"""Centipede."""

from ocperception.games.drawn_rules import HidesColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="Centipede",
    classes={"Player": 1, "Projectile": 1, "CentipedeSegment": 9, "Mushroom": 42, "Spider": 1, "Flea": 1},
    drawn_rules={"CentipedeSegment": HidesColors((0x000000,), share=0.3)},  # Its neighbours have its colour.
)
