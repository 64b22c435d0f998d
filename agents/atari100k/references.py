"""What a score is compared with."""

from typing import NamedTuple

from ocperception.games.atari100k import RANDOM_AND_HUMAN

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
