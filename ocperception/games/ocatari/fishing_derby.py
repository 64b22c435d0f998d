"""FishingDerby."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import shift

GAME = OCAtariGame(
    name="FishingDerby",
    classes={"Player": 1, "PlayerTwoHook": 1, "Fish": 6, "Shark": 1},
    aliases={"PlayerOneHook": "Player"},
    repairs=(shift("PlayerTwoHook", -3),),
    drawn_rules={"Player": HasColors((0xE8E84A,)), "PlayerTwoHook": HasColors((0x000000,))},
)
