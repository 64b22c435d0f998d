"""What is known about each game, in a module of its own.

Those in `checked` have a RAM reader of ours. Those in `ocatari` sort and repair the objects of OCAtari's decoder.
"""

from ocperception.games.lookup import checked_games, find_game, ocatari_games
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.profile import CheckedGame, GameProfile
from ocperception.games.tuning import Departure, PaperSettings, RecipeChanges

__all__ = [
    "CheckedGame",
    "Departure",
    "GameProfile",
    "OCAtariGame",
    "PaperSettings",
    "RecipeChanges",
    "checked_games",
    "find_game",
    "ocatari_games",
]
