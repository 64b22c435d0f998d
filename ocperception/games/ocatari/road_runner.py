"""RoadRunner. OCAtari lists `SteelShot` and `Rock`, but never reports one."""

from ocperception.games.drawn_rules import HasColors, HidesColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip, shift

_ROAD, _BLUES = (0x000000, 0xECECEC), (0x4248C8, 0x545CD6, 0x656FE4)

GAME = OCAtariGame(
    name="RoadRunner",
    classes={
        "Player": 1,
        "Enemy": 1,
        "Seed": 5,
        "Truck": 2,
        "RoadCrack": 2,
        "AcmeMine": 5,
        "Turret": 1,
        "TurretBall": 2,
    },
    repairs=(
        shift("Enemy", 1, w=8),
        clip("Seed AcmeMine Truck", (8, 0, 160, 210)),  # Blank columns.
    ),
    drawn_rules={
        "Player": HasColors(_BLUES),
        "Seed": HasColors(_BLUES),
        "AcmeMine": HidesColors((*_ROAD, *_BLUES), share=0.3),
    },
)
