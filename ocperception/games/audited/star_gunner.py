"""StarGunner."""

from ocperception.games.audited_game import AuditedGame
from ocperception.games.drawn_rules import HidesColors

GAME = AuditedGame(
    name="StarGunner",
    classes={"Player": 1, "PlayerMissile": 1, "BombThrower": 1, "Bomb": 1, "FlyingEnemy": 3},
    drawn_rules={"Bomb": HidesColors((0x000000,), reach=(0, 1))},  # It is one row high, and at times a row lower.
)
