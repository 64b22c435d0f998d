"""ChopperCommand. The radar is a panel below the playfield."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip, shift

GAME = OCAtariGame(
    name="ChopperCommand",
    classes={"Player": 1, "Shot": 1, "Truck": 3, "EnemyPlane": 3, "EnemyHelicopter": 3, "Bomb": 2},
    hud={"MiniPlayer": 1, "MiniTruck": 9, "MiniEnemy": 12},
    repairs=(  # The picture lags RAM's scrolling by a pixel or two either way, so a bomb's box spans those places.
        shift("Bomb", -3, w=4, where=lambda box: box.h == 1),
        shift("Bomb", -1, w=4, where=lambda box: box.h == 2),
        shift("EnemyPlane EnemyHelicopter", 1),
        shift("Truck", 0, 1),
        clip("EnemyPlane EnemyHelicopter Truck Bomb", (8, 0, 160, 210)),  # Blank columns.
    ),
    drawn_rules={"Bomb": HasColors((0xDFB755,))},
)
