"""Kangaroo."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip, drop, shift

GAME = OCAtariGame(
    name="Kangaroo",
    classes={"Player": 1, "Child": 1, "Monkey": 4, "FallingCoconut": 1, "ThrownCoconut": 3, "Fruit": 3, "Bell": 1},
    scenery={"Ladder": 6, "Platform": 20},
    repairs=(
        clip("Player", (0, 0, 160, 180)),  # It falls out of the picture, not into the HUD.
        drop("ThrownCoconut", where=lambda box: box.x == 103),  # RAM parks spent ones there.
        # RAM is two pixels ahead of it in every other frame, so the box spans both places.
        shift("ThrownCoconut", -1, w=4),
    ),
    drawn_rules={
        "Player": HasColors((0xDFB755,)),
        "Monkey": HasColors((0xE39759,)),
        "ThrownCoconut": HasColors((0xE39759,)),
        "Platform": HasColors((0xA26221,)),
    },
)
