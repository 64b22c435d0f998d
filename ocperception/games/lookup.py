"""Finds a game's module by its file name, so that there is no list to keep and only games in use are imported."""

import functools
import importlib
import pkgutil

from ocperception.core.games import name_key
from ocperception.games import checked
from ocperception.games.profile import CheckedGame, GameProfile, UncheckedGame


def find_game(name: str, *, any_spelling: bool = False) -> GameProfile:
    """What is known about a game. Every name has an answer: one without a module is an `UncheckedGame`.

    Args:
        name: The game as ALE spells it, or the name of any other env or recording.
        any_spelling: Whether `"ms_pacman"` and `"ALE/MsPacman-v5"` find MsPacman too.

    Example:
        >>> find_game("Pong").describe((210, 160)).schema.class_names
        ('Player', 'Ball', 'Enemy')
        >>> find_game("Breakout").checked
        False
    """
    if module := _modules().get(name_key(name)):
        game = _load(module)
        if any_spelling or game.name == name:
            return game
    return UncheckedGame(name)


def checked_games() -> dict[str, CheckedGame]:
    """The games that have a module, by name and in alphabetical order. Other games may have a bundle too."""
    games = [_load(module) for _, module in sorted(_modules().items())]
    return {game.name: game for game in games}


@functools.cache
def _modules() -> dict[str, str]:
    names = [module.name for module in pkgutil.iter_modules(checked.__path__)]
    return {name_key(name): name for name in names if name.isidentifier() and not name.startswith("_")}


@functools.cache
def _load(name: str) -> CheckedGame:
    module = importlib.import_module(f"{checked.__name__}.{name}")
    game = getattr(module, "GAME", None)
    if not isinstance(game, CheckedGame):
        raise TypeError(f"{module.__file__} must define GAME = CheckedGame(...). A helper's name starts with _.")
    if name_key(game.name) != name_key(name):
        raise ValueError(f"{module.__file__} describes {game.name}. Name the file after its game.")
    return game
