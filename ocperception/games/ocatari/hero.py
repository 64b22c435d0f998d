"""Hero."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import clip, rename, shift

GAME = OCAtariGame(
    name="Hero",
    classes={
        "Player": 1,
        "Enemy": 10,
        "LaserBeam": 3,
        "Bomb": 5,
        "EndNPC": 1,
        "Lamp": 1,
        "Snake": 5,
        "BreakableWall": 1,
    },
    scenery={"Wall": 15, "LavaWall": 15},
    repairs=(
        rename("Wall", "BreakableWall", where=lambda box: box.h > 40),  # A bomb removes it, so it is no scenery.
        shift("Enemy", 1, -3),
        shift("Lamp", 2, w=5),
        shift("LaserBeam", 0, 1, w=8, h=1),
        clip("Player LaserBeam", (8, 16, 160, 142)),  # Between rooms, they are above or behind the picture.
    ),
    drawn_rules={
        "Player": HasColors((0x548AD2, 0xB83232, 0xE8E84A), share=0.05),
        "LaserBeam": HasColors((0xC84848,), share=0.3),
        "Bomb": HasColors((0xB83232,), share=0.3),  # Not its blast, nor the points shown after it.
    },
)
