"""What is known about each game: by hand for the checked ones, a module each in `checked`, and by OCAtari otherwise.

The modules in `audited` sort and repair OCAtari's objects.
"""

from ocperception.games.audited_game import AuditedGame
from ocperception.games.lookup import audited_games, checked_games, find_game
from ocperception.games.profile import CheckedGame, GameProfile, UncheckedGame
from ocperception.games.tuning import Departure, PaperSettings, RecipeChanges

__all__ = [
    "AuditedGame",
    "CheckedGame",
    "Departure",
    "GameProfile",
    "PaperSettings",
    "RecipeChanges",
    "UncheckedGame",
    "audited_games",
    "checked_games",
    "find_game",
]
