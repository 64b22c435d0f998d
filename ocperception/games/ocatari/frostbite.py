"""Frostbite."""

from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip, wrap

GAME = OCAtariGame(
    name="Frostbite",
    classes={
        "Player": 1,
        "Bear": 1,
        "House": 1,
        "Door": 1,
        "Bird": 8,
        "Crab": 8,
        "Clam": 8,
        "GreenFish": 8,
        "FloatingBlock": 28,
    },
    repairs=(
        wrap("FloatingBlock"),
        clip("FloatingBlock Bird Crab Clam GreenFish Bear", (8, 0, 160, 210)),  # Blank columns.
    ),
)
