"""DemonAttack."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.readers import RamObject
from ocperception.games.repairs import drop, join, shift

_BEAM_SPACING = 7
_join_shots = join("EnemyMissile")


def _join_beams(objects: list[RamObject]) -> list[RamObject]:
    """A volley of two like columns is a pair of unbroken beams."""
    shots = {(x, y) for name, x, y, _, _ in objects if name == "EnemyMissile"}
    left = min(shots, default=(0, 0))[0]
    is_beams = shots == {(x, y) for _, y in shots for x in (left, left + _BEAM_SPACING)}
    return _join_shots(objects) if is_beams else objects


GAME = OCAtariGame(
    name="DemonAttack",
    classes={"Player": 1, "PlayerMissile": 1, "Enemy": 8, "EnemyPart": 6, "EnemyMissile": 14},
    repairs=(
        drop("EnemyMissile", where=lambda box: box.y == 0),
        shift("EnemyMissile", h=8),  # RAM gives its band of eight rows, in which it moves down.
        _join_beams,
    ),
    drawn_rules={"EnemyMissile": HasColors((0xFC9090,)), "Player": HasColors((0xB846A2,))},
)
