"""Venture."""

from ocperception.games.drawn_rules import HasColors
from ocperception.games.ocatari_game import OCAtariGame
from ocperception.games.repairs import shift

GAME = OCAtariGame(
    name="Venture",
    classes={
        "Player": 1,
        "Shot": 1,
        "Hallmonsters": 6,
        "Goblin": 3,
        "Serpant": 3,
        "Skeleton": 3,
        "Wall": 4,
        "TwoHeaded": 3,
        "Troll": 3,
        "Dragon": 3,
        "Spider": 3,
        "Yellow_Collectable": 1,
        "Pink_Collectable": 1,
        "Grey_Collectable": 1,
        "Purple_Collectable": 1,
        "Green_Collectable": 1,
    },
    repairs=(shift("Shot", w=2, h=2),),  # It is two rows high, in one of two columns.
    drawn_rules={"Shot": HasColors((0xA8308F,))},
)
