"""Breakout."""

from ocperception.games.drawn_rules import HidesBackground
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip, split

GAME = OCAtariGame(
    name="Breakout",
    classes={"Player": 1, "Ball": 1, "Block": 108},
    repairs=(
        split("Block", 8, 6),  # OCAtari merges bricks into runs.
        clip("Player Ball", (8, 0, 152, 210)),  # The walls hide the rest.
    ),
    drawn_rules={"Block": HidesBackground((205, 80), share=0.5)},
)
