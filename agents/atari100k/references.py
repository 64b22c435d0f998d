"""What a score is compared with."""

from typing import NamedTuple

from ocperception.games import atari57, atari100k

TUNING_GAMES = ("Assault", "BankHeist", "Breakout", "CrazyClimber", "Kangaroo", "Pong", "RoadRunner", "UpNDown")
"""The recipe of `learn` may be tried on these alone."""
DEBUGGED_GAMES = ("Asterix", "BattleZone", "DemonAttack", "Freeway", "KungFuMaster")
"""Faults that runs of these showed were mended in the recipe."""
OUTSIDE_GAMES = ("Bowling", "Enduro", "Phoenix", "Solaris", "TimePilot", "WizardOfWor")
"""Every fifth of Atari-57's other games by the alphabet."""
BASELINES = {game: atari57.RANDOM_AND_HUMAN[game] for game in (*atari100k.RANDOM_AND_HUMAN, *OUTSIDE_GAMES)}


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
