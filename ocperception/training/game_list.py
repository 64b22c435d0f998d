"""The games that have a shipped bundle, or get one from `train-games`."""

from ocperception.games import find_game

ATARI_100K = (
    "Alien",
    "Amidar",
    "Assault",
    "Asterix",
    "BankHeist",
    "BattleZone",
    "Boxing",
    "Breakout",
    "ChopperCommand",
    "CrazyClimber",
    "DemonAttack",
    "Freeway",
    "Frostbite",
    "Gopher",
    "Hero",
    "Jamesbond",
    "Kangaroo",
    "Krull",
    "KungFuMaster",
    "MsPacman",
    "Pong",
    "PrivateEye",
    "Qbert",
    "RoadRunner",
    "Seaquest",
    "UpNDown",
)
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
