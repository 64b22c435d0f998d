"""StarGunner."""

from ocperception.games.drawn_rules import HidesColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="StarGunner",
    classes={"Player": 1, "PlayerMissile": 1, "BombThrower": 1, "Bomb": 1, "FlyingEnemy": 3},
    drawn_rules={"Bomb": HidesColors((0x000000,), reach=(0, 1))},  # It is one row high, and at times a row lower.
)
