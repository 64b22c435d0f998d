"""Finds a game's module by its file name, so that there is no list to keep and only games in use are imported."""

import functools
import importlib
import pkgutil
from typing import Any

from ocperception.core.games import name_key
from ocperception.games import checked, ocatari
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.profile import CheckedGame, GameProfile

_PACKAGES: dict[type[GameProfile], Any] = {OCAtariGame: ocatari, CheckedGame: checked}
"""A game with a module in both is checked."""


def find_game(name: str, *, any_spelling: bool = False) -> GameProfile:
    """What is known about a game. Every name has an answer: one without a module is a bare `OCAtariGame`.

    With `any_spelling`, "ms_pacman" and "ALE/MsPacman-v5" find MsPacman too.

    Example:
        >>> find_game("Pong").describe((210, 160)).schema.class_names
        ('Player', 'Ball', 'Enemy')
        >>> find_game("Breakout").checked
        False
    """
    if module := _modules().get(name_key(name)):
        game = _load(*module)
        if any_spelling or game.name == name:
            return game
    return OCAtariGame(name=name)


def checked_games() -> dict[str, CheckedGame]:
    """The games with a reader of our own, by name and in alphabetical order. Other games may have a bundle too."""
    return _games(CheckedGame)


def ocatari_games() -> dict[str, OCAtariGame]:
    """The games with a module that sorts and repairs OCAtari's objects, by name and in alphabetical order."""
    return _games(OCAtariGame)


def _games(kind: type[GameProfile]) -> dict[str, Any]:
    games = [_load(own, name) for _, (own, name) in sorted(_modules().items()) if own is kind]
    return {game.name: game for game in games}


@functools.cache
def _modules() -> dict[str, tuple[type[GameProfile], str]]:
    found = [(kind, module.name) for kind in _PACKAGES for module in pkgutil.iter_modules(_PACKAGES[kind].__path__)]
    return {name_key(name): (kind, name) for kind, name in found if name.isidentifier() and not name.startswith("_")}


@functools.cache
def _load(kind: type[GameProfile], name: str) -> GameProfile:
    module = importlib.import_module(f"{_PACKAGES[kind].__name__}.{name}")
    game = getattr(module, "GAME", None)
    if not isinstance(game, kind):
        raise TypeError(f"{module.__file__} must define GAME = {kind.__name__}(...). A helper's name starts with _.")
    if name_key(game.name) != name_key(name):
        raise ValueError(f"{module.__file__} describes {game.name}. Name the file after its game.")
    return game
