"""BankHeist."""

from ocperception.games.drawn_rules import HasColors, HidesBackground, SharesColor
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import drop

GAME = OCAtariGame(
    name="BankHeist",
    classes={"Player": 1, "Bank": 3, "Police": 3, "Dynamite": 1},
    repairs=(drop("Player", where=lambda box: box.y >= 173),),  # RAM parks it in the wall between two lives.
    drawn_rules={
        "Player": HasColors((0xA26221, 0x940000)),
        "Bank": HidesBackground((100, 158), share=0.3),  # A blast turns the streets as grey as a bank.
        "Police": HasColors((0x181AA7,)),
        "Dynamite": SharesColor((41, 80)),  # The walls'.
    },
)
