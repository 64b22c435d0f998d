"""DonkeyKong."""

from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="DonkeyKong",
    classes={"Player": 1, "Hammer": 1, "Barrel": 4},
    scenery={"DonkeyKong": 1, "Girlfriend": 1, "Ladder": 10},
)
