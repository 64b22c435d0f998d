"""The games that have a shipped bundle, or get one from `train-games`."""

from ocperception.games import find_game
from ocperception.games.atari100k import RANDOM_AND_HUMAN

ATARI_100K = tuple(RANDOM_AND_HUMAN)
FURTHER_GAMES = (
    "Asteroids",
    "Berzerk",
    "Bowling",
    "DoubleDunk",
    "FishingDerby",
    "Frogger",
    "IceHockey",
    "MarioBros",
    "MontezumaRevenge",
    "NameThisGame",
    "Phoenix",
    "Pooyan",
    "Skiing",
    "StarGunner",
)
"""Tests take Kaboom and Enduro for games without a bundle, so those two stay out."""


def default_games() -> list[str]:
    """Without the checked games, whose bundles have commands of their own."""
    return [game for game in (*ATARI_100K, *FURTHER_GAMES) if not find_game(game).checked]
