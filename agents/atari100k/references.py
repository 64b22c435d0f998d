"""What a score is compared with."""

from typing import NamedTuple

RANDOM_AND_HUMAN = {
    "Alien": (227.8, 7127.7),
    "Amidar": (5.8, 1719.5),
    "Assault": (222.4, 742.0),
    "Asterix": (210.0, 8503.3),
    "BankHeist": (14.2, 753.1),
    "BattleZone": (2360.0, 37187.5),
    "Boxing": (0.1, 12.1),
    "Breakout": (1.7, 30.5),
    "ChopperCommand": (811.0, 7387.8),
    "CrazyClimber": (10780.5, 35829.4),
    "DemonAttack": (152.1, 1971.0),
    "Freeway": (0.0, 29.6),
    "Frostbite": (65.2, 4334.7),
    "Gopher": (257.6, 2412.5),
    "Hero": (1027.0, 30826.4),
    "Jamesbond": (29.0, 302.8),
    "Kangaroo": (52.0, 3035.0),
    "Krull": (1598.0, 2665.5),
    "KungFuMaster": (258.5, 22736.3),
    "MsPacman": (307.3, 6951.6),
    "Pong": (-20.7, 14.6),
    "PrivateEye": (24.9, 69571.3),
    "Qbert": (163.9, 13455.0),
    "RoadRunner": (11.5, 7845.0),
    "Seaquest": (68.4, 42054.7),
    "UpNDown": (533.4, 11693.2),
}
"""The usual scores, as DeepMind's DQN Zoo lists them."""

TUNING_GAMES = ("Assault", "Breakout", "Kangaroo", "RoadRunner")
"""The recipe's learner was tried on these alone, with seed 0."""


class Published(NamedTuple):
    agent: str
    mean: float
    median: float
    iqm: float
    compute: str
    """For one game."""


PUBLISHED = (
    Published("PPO on pixels", 0.10, 0.02, 0.02, ""),
    Published("DrQ(ε)", 0.47, 0.31, 0.28, ""),
    Published("SPR", 0.62, 0.40, 0.34, ""),
    Published("IRIS", 1.05, 0.29, 0.50, "3.5 A100 days (second-hand)"),
    Published("STORM, rerun by OC-STORM's authors", 1.14, 0.43, 0.56, "4.3 RTX 3090 hours"),
    Published("OC-STORM", 1.35, 0.44, 0.58, "a GPU"),
    Published("DIAMOND", 1.46, 0.37, 0.64, ""),
    Published("BBF (second-hand)", 2.25, 0.92, 1.05, "10 hours of half an A100"),
)
"""Computed from the score files in the repositories of IRIS, DreamerV3, OC-STORM and DIAMOND."""


def human_normalized(game: str, score: float) -> float:
    """0 for random play, and 1 for the human.

    >>> human_normalized("Freeway", 14.8)
    0.5
    """
    random, human = RANDOM_AND_HUMAN[game]
    return (score - random) / (human - random)
