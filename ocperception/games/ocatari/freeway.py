"""Freeway. The two chickens look alike, so neither is named `Player`. The agent's is the left one."""

from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip, wrap

GAME = OCAtariGame(
    name="Freeway",
    classes={"Chicken": 2, "Car": 10},
    repairs=(wrap("Car"), clip("Car", (8, 0, 160, 210))),  # The first columns are blank.
)
