"""What a score is compared with."""

from typing import NamedTuple

from ocperception.games.atari100k import RANDOM_AND_HUMAN

TUNING_GAMES = ("Assault", "BankHeist", "Breakout", "CrazyClimber", "Kangaroo", "Pong", "RoadRunner", "UpNDown")
"""The recipe of `learn` may be tried on these alone."""
OUTSIDE_GAMES = {
    "Bowling": (23.1, 160.7),
    "Enduro": (0.0, 860.5),
    "Phoenix": (761.4, 7242.6),
    "Solaris": (1236.3, 12326.7),
    "TimePilot": (3568.0, 5229.2),
    "WizardOfWor": (563.5, 4756.5),
}
"""Every fifth of Atari-57's other games by the alphabet, with their random and human scores."""
BASELINES = RANDOM_AND_HUMAN | OUTSIDE_GAMES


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
    random, human = BASELINES[game]
    return (score - random) / (human - random)
