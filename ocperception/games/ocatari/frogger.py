"""Frogger."""

from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import drop

GAME = OCAtariGame(
    name="Frogger",
    classes={"Player": 1, "Car": 26},
    aliases={"Frog": "Player"},
    repairs=(drop("Car", where=lambda box: box.y == 0),),
)
