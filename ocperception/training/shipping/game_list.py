"""The games that have a shipped bundle, or get one from `train-games`."""

from ocperception.games import find_game
from ocperception.games.atari57 import ATARI_57

FURTHER_GAMES = ("Frogger", "MarioBros", "Pooyan")


def default_games() -> list[str]:
    """Without the checked games, whose bundles have commands of their own."""
    return [game for game in (*ATARI_57, *FURTHER_GAMES) if not find_game(game).checked]
