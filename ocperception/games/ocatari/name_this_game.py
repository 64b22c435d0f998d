"""NameThisGame."""

from ocperception.games.drawn_rules import HasColors, HidesColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="NameThisGame",
    classes={"Player": 1, "Oxygen_Boat": 1, "Oxygen_Pipe": 1, "Shark": 1, "Treasure": 1, "Tentacle": 64},
    scenery={"Octopus": 1},
    drawn_rules={
        "Tentacle": HasColors((0x000000,), share=0.5),
        "Oxygen_Pipe": HidesColors((0x181AA7, 0x000000), share=0.3, reach=(1, 0)),
    },
)
