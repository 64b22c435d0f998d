"""Temporary: use `find_game(name).levels` and `find_game(name).level_name`."""

from ocperception.games import checked_games, find_game
from ocperception.games.levels import ON_THE_ROUTE  # noqa: F401

LEVELS = {name: game.levels for name, game in checked_games().items() if game.levels is not None}


def level_name(game: str, level: int) -> str:
    return find_game(game).level_name(level)
