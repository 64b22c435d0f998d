"""Tennis."""

from ocperception.core.games import Game
from ocperception.core.schema import ObjectClass, SlotSchema
from ocperception.games.drawn_rules import HasColors
from ocperception.games.profile import CheckedGame
from ocperception.games.readers import RamObject
from ocperception.games.tuning import PaperSettings


def _objects(ram: list[int]) -> list[RamObject]:
    found: list[RamObject] = []
    for name, end in (("Player", ram[80] & 1), ("Enemy", ~ram[80] & 1)):  # RAM lists the far end first.
        x, y = ram[26 + end], 166 - ram[24 + end] + end
        if ram[65 + end] in (1, 2):  # In mid-swing, the racket is stretched out.
            found.append((name, x - 2, y, 16, 23))
        else:
            found.append((name, x + (2 if ram[56 + end] else -2), y, 12, 23))
    for name, line in (("Ball", ram[54]), ("BallShadow", ram[55] if ram[55] != ram[54] else 0)):
        # Only odd lines are drawn, and none behind the net or the score.
        if line & 1 and (3 <= line <= 77 or 91 <= line <= 171):
            found.append((name, ram[16] - 2, 189 - line + (line <= 77), 2, 2))
    return found


GAME = CheckedGame(
    spec=Game(
        "Tennis",
        SlotSchema(
            [
                ObjectClass("Player"),
                ObjectClass("Enemy"),
                ObjectClass("Ball", hold=2),
                ObjectClass("BallShadow", hold=2),
            ]
        ),
        playfield=(8, 14, 160, 190),
    ),
    read_ram=_objects,
    drawn_rules={
        "Player": HasColors((0xF08080,)),
        "Enemy": HasColors((0x7580F0,)),
        "Ball": HasColors((0xECECEC,), share=0.25),
        "BallShadow": HasColors((0x4A4A4A,), share=0.25),
    },
    paper=PaperSettings(experiments=("discovery",), slots=10, count_tolerance=0.75, mismatch_tolerance=0.01),
    recipes={
        # Without the button, the agent learns that it cannot lose if it never serves. On pixels, players hide the ball.
        "dueling-dqn": {
            "steps": 200_000,
            "always_fire": True,
            "occlusion": 0.5,
            "options": {"n_steps": 6, "exploration_fraction": 0.2},
        },
    },
)
