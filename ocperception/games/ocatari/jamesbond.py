"""Jamesbond."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip, shift

GAME = OCAtariGame(
    name="Jamesbond",
    classes={
        "Player": 1,
        "Player_Shot": 1,
        "Helicopter": 1,
        "Ice": 1,
        "Hornet": 1,
        "Enemy_Shot": 1,
        "Eruption": 1,
        "Diver": 1,
        "Fire_Hole": 1,
    },
    stale=("Helicopter", "Ice", "Eruption", "Diver", "Fire_Hole"),
    repairs=(
        shift("Enemy_Shot", w=2),  # It is in one of two columns.
        clip("Helicopter Hornet Ice Fire_Hole", (8, 0, 160, 210)),  # Blank columns.
    ),
    drawn_rules={
        "Fire_Hole": HasColors((0x482C00,)),
        "Diver": HasColors((0x1A661A,)),
        "Eruption": HasColors((0x1A661A, 0xBBBB35)),
    },
)
