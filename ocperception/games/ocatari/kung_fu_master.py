"""KungFuMaster."""

from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip

GAME = OCAtariGame(
    name="KungFuMaster",
    classes={
        "Player": 1,
        "Knife_Throwers": 1,
        "Henchmen": 3,
        "Snake": 1,
        "Dragon": 1,
        "Dragon_Smoke": 1,
        "Dragon_Balls": 1,
        "Red_Ball": 1,
        "Airball": 1,
        "Small_Enemy": 1,
        "Killer_Moth": 1,
        "Enemy_Final_Fighter": 1,
        "Knifes": 1,
        "Dragon_Fire": 1,
    },
    repairs=(clip("Player Henchmen Knife_Throwers Knifes", (8, 0, 160, 210)),),  # Blank columns.
)
