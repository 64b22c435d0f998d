"""Skiing."""

from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip

GAME = OCAtariGame(
    name="Skiing",
    classes={"Player": 1, "Tree": 6, "Mogul": 3, "Flag": 4},
    repairs=(clip("Tree Mogul Flag", (8, 0, 152, 210)),),  # The borders are black.
)
