"""BattleZone."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame

GAME = OCAtariGame(
    name="BattleZone",
    classes={"Player": 1, "Blue_Tank": 2},
    hud={"Crosshair": 1, "Radar": 1, "Radar_Content": 10},
    drawn_rules={
        "Player": HasColors((0x1A661A,)),
        "Blue_Tank": HasColors((0x4288B0, 0x185080)),
    },  # Not in the static after a hit.
)
