"""What is known about each game: by hand for the checked ones, a module each in `checked`, and by OCAtari otherwise."""

from ocperception.games.lookup import checked_games, find_game
from ocperception.games.profile import CheckedGame, GameProfile, UncheckedGame
from ocperception.games.tuning import Departure, PaperSettings, RecipeChanges

__all__ = [
    "CheckedGame",
    "Departure",
    "GameProfile",
    "PaperSettings",
    "RecipeChanges",
    "UncheckedGame",
    "checked_games",
    "find_game",
]
