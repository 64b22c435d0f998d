"""Boxing."""

from ocperception.core.games import Game
from ocperception.core.schema import ObjectClass, SlotSchema
from ocperception.games.drawn_rules import AlwaysDrawn
from ocperception.games.profile import CheckedGame
from ocperception.games.readers import RamObject
from ocperception.games.tuning import PaperSettings


def _objects(ram: list[int]) -> list[RamObject]:
    crossed = ram[5] >> 2 & 1  # Once the boxers have changed sides, each is drawn at the other's offset.
    # A boxer who is knocked back has moved on by two rows since he was drawn.
    lead = 2 if ram[83] & 2 else -2
    player_lead, enemy_lead = (lead * (ram[56 + side] > 4 or ram[74 + side] > 167) for side in (0, 4))
    return [
        ("Player", ram[32] + 5 + crossed, ram[34] + 38 - crossed + player_lead, 14, 46),
        ("Enemy", ram[33] + 4 - crossed, ram[35] + 38 + crossed + enemy_lead, 14, 46),
    ]


GAME = CheckedGame(
    spec=Game(
        "Boxing",
        SlotSchema([ObjectClass("Player", hold=2), ObjectClass("Enemy", hold=2)]),
        playfield=(0, 30, 160, 180),
    ),
    read_ram=_objects,
    drawn_rules={"Player": AlwaysDrawn(), "Enemy": AlwaysDrawn()},
    # Boxers are far larger than the anchors. The paper, too, has another prior for them.
    paper=PaperSettings(experiments=("discovery", "play", "ablation"), slots=10, base_scale_std=1.0),
    recipes={
        # A knockout ends the bout at 100 points however long it takes, so only punches taken lower the score.
        # The boxers' arms are not in the vector, so targets are noisy: replay them evenly.
        "dueling-dqn": {
            "steps": 400_000,
            "learning_rate": 1e-3,
            "network": {"net_arch": [128, 128], "waves": True},
            "penalty_weight": 1.5,
            "mirror_row": 106.0,
            "options": {
                "gamma": 0.98,
                "n_steps": 4,
                "prioritized": False,
                "gap_weight": 0.7,
                "huber_delta": 10.0,
                "learning_starts": 5_000,
                "train_freq": 4,
                "gradient_steps": 12,
                "target_update_interval": 1_000,
            },
        },
    },
    # By now the agent keeps its opponent on the ropes, and what is left to learn is the rare slip that frees him.
    # The shipped agent is refined twice.
    refinement={
        "steps": 600_000,
        "learning_rate": 6e-4,
        "penalty_weight": 3.0,
        "options": {
            "prioritized": True,
            "learning_starts": 40_000,
            "gradient_steps": 8,
            "target_update_interval": 1_500,
        },
    },
)
