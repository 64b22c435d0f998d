"""Pacman."""

from ocperception.games.drawn_rules import HasColors, HidesColors
from ocperception.games.ocatari_game import OCAtariGame

_MAZE = 0x3232B0, 0xDFC06F
_PLAYER = 0xFCE090

GAME = OCAtariGame(
    name="Pacman",
    classes={"Player": 1, "Ghost": 4, "PowerPill": 4},
    drawn_rules={
        "Player": HasColors((_PLAYER,), share=0.05),
        # One ghost is drawn a frame, and they often overlap.
        "Ghost": HidesColors((*_MAZE, _PLAYER), share=0.4),
        "PowerPill": HidesColors(_MAZE, share=0.5),
    },
)
