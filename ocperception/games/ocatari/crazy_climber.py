"""CrazyClimber. OCAtari lists `Projectile`, but never reports one under that name."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import drop

GAME = OCAtariGame(
    name="CrazyClimber",
    classes={"Player": 1, "Window": 72, "Enemy_Red": 1, "Enemy_Bird": 1, "Helicopter": 1},
    repairs=(drop("Enemy_Red", where=lambda box: not 44 <= box.x < 116),),  # Beside the building.
    drawn_rules={
        "Player": HasColors((0x6FD26F, 0xF08080)),
        "Enemy_Red": HasColors((0xC84848,)),
        "Enemy_Bird": HasColors((0xD6D6D6,), share=0.05),
    },
)
