"""DemonAttack."""

from ocperception.games.audited_game import AuditedGame
from ocperception.games.drawn_rules import HasColors
from ocperception.games.repairs import shift

GAME = AuditedGame(
    name="DemonAttack",
    classes={"Player": 1, "PlayerMissile": 1, "Enemy": 8, "EnemyPart": 6, "EnemyMissile": 14},
    repairs=(
        shift("EnemyMissile", h=8),
    ),  # RAM gives its band of eight rows, in whose upper or lower half it is drawn.
    drawn_rules={"EnemyMissile": HasColors((0xFC9090,)), "Player": HasColors((0xB846A2,))},
)
