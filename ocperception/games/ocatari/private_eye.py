"""PrivateEye. What the player carries is shown at the top right."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="PrivateEye",
    classes={
        "Player": 1,
        "Car": 1,
        "Clue": 1,
        "Badguy": 1,
        "Mud": 2,
        "Shatterd_Object": 4,
        "Knife": 2,
        "Dove": 2,
        "Lizard": 2,
        "Pottet_Plant": 4,
        "Brick": 4,
        "Barrier": 2,
        "Badguy_Head": 3,
    },
    scenery={"Passage": 1},
    hud={"Money_Bag": 1, "Gun": 1, "Button": 1, "Comb": 1, "Shoe_Sole": 1, "Vase": 1, "Necklace": 1, "Stamp": 1},
    drawn_rules={"Pottet_Plant": HasColors((0xD2D240, 0x6E9C42, 0xA33915))},  # It rises in a window.
)
