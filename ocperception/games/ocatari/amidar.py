"""Amidar."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="Amidar",
    classes={"Player": 1, "Warrior": 6, "Pig": 6, "Shadow": 6, "Chicken": 6},
    drawn_rules={
        "Player": HasColors((0xFCFC54,)),
        "Warrior": HasColors((0x87B754,)),
        "Pig": HasColors((0xD65C5C,)),
        "Chicken": HasColors((0xFCFC54,)),
    },
)
