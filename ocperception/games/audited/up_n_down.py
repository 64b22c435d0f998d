"""UpNDown. OCAtari knows the player alone."""

from ocperception.games.audited_game import AuditedGame
from ocperception.games.drawn_rules import HasColors

GAME = AuditedGame(
    name="UpNDown",
    classes={"Player": 1},
    drawn_rules={"Player": HasColors((0x000000, 0xC0C0C0))},
)
