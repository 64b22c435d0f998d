"""Alien."""

from ocperception.games.drawn_rules import HasColors, HidesColors
from ocperception.games.ocatari_game import OCAtariGame

_OFF_THE_MAZE = HidesColors((0x2D32B8, 0x500084, 0x000000), share=0.2)

GAME = OCAtariGame(
    name="Alien",
    classes={"Player": 1, "Alien": 12, "Pulsar": 1, "Rocket": 1, "Egg": 156},
    drawn_rules={
        "Player": HasColors((0x8490FC, 0xFC9090)),
        "Alien": _OFF_THE_MAZE,
        "Pulsar": HasColors((0xFC9090,)),
        "Rocket": _OFF_THE_MAZE,
        "Egg": _OFF_THE_MAZE,
    },
)
