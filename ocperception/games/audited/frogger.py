"""Frogger."""

from ocperception.games.audited_game import AuditedGame
from ocperception.games.repairs import drop

GAME = AuditedGame(
    name="Frogger",
    classes={"Player": 1, "Car": 26},
    aliases={"Frog": "Player"},
    repairs=(drop("Car", where=lambda box: box.y == 0),),
)
