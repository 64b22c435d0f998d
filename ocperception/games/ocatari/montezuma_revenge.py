"""MontezumaRevenge."""

from ocperception.games.drawn_rules import HidesColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="MontezumaRevenge",
    classes={
        "Player": 1,
        "Key": 1,
        "Amulet": 1,
        "Sword": 1,
        "Torch": 1,
        "Ruby": 3,
        "Skull": 2,
        "Spider": 1,
        "Snake": 2,
        "Barrier": 2,
        "Beam": 8,
        "Disappearing_Platform": 12,
    },
    scenery={"Rope": 2, "Wall": 4, "Ladder": 3, "Platform": 7, "Conveyer_Belt": 2},
    hud={"Key_HUD": 4, "Amulet_HUD": 1, "Torch_HUD": 1, "Sword_HUD": 2},
    drawn_rules=dict.fromkeys(("Wall", "Platform"), HidesColors((0x000000,))),
)
