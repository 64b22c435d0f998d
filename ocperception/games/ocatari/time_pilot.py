"""TimePilot."""

from ocperception.games.ocatari_game import OCAtariGame

_ERAS = ("Green", "Black", "Yellow", "Blue", "Orange")

GAME = OCAtariGame(
    name="TimePilot",
    classes={
        "Player": 1,
        "Player_Shot": 1,
        # Each of four planes is two objects while it wraps around.
        **{name: count for era in _ERAS for name, count in ((f"Enemy_{era}", 8), (f"Enemy_{era}_Shot", 1))},
    },
)
