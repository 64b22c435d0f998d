"""VideoPinball."""

from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="VideoPinball",
    classes={"Flipper": 2, "Ball": 1, "Spinner": 2, "DropTarget": 12},
    scenery={"Bumper": 8},
)
