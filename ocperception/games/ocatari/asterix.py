"""Asterix."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="Asterix",
    classes={"Player": 1, "Reward": 8, "Enemy": 8, "Consumable": 8},
    drawn_rules={"Enemy": HasColors((0xB83232, 0xE46F6F))},  # One that has caught the player stays in RAM.
)
