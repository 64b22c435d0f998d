"""IceHockey."""

from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="IceHockey",
    classes={"Player": 2, "Enemy": 2, "Ball": 1},
)
