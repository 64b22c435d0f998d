"""Phoenix."""

from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import drop

GAME = OCAtariGame(
    name="Phoenix",
    classes={
        "Player": 1,
        "Player_Projectile": 1,
        "Phoenix": 8,
        "Bat": 7,
        "Boss": 1,
        "Boss_Block_Green": 2,
        "Boss_Block_Blue": 48,
        "Boss_Block_Red": 104,
    },
    repairs=(drop("Player_Projectile", where=lambda box: box.y <= 8),),  # A spent one stays in the score's rows.
)
