"""Krull."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip, drop, join, rename

GAME = OCAtariGame(
    name="Krull",
    classes={
        "Player": 1,
        "Lyssa": 1,
        "Slayers": 15,
        "Slayer_Shot": 1,
        "Weapon": 1,
        "Beast": 1,
        "Enemy_Weapon": 1,
        "Wall": 64,
        "Star": 1,
        "Spider": 1,
        "Line": 1,
        "Fire_Mare": 2,
        "Life": 1,
        "Castle": 1,
    },
    scenery={"Window": 1},
    repairs=(
        rename("Player", "Fire_Mare", where=lambda box: box.h == 9),  # The ride shows two like horses.
        join("Line", gap=2),  # The web's strands come pixel by pixel.
        drop("Line", where=lambda box: box.h < 100),  # Some stay in RAM after the web.
        clip("Slayer_Shot", (0, 16, 160, 176)),
    ),
    drawn_rules={"Line": HasColors((0x8E8E8E,), share=0.01)},
)
