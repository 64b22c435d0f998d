"""OCAtari's slots, where they are not simply those of the game's bundle. These are facts about OCAtari 2.2."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Home = tuple[int | None, int | None]
"""The top-left x and y near which a slot's object stays; None for any."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    capacities: Mapping[str, int] = field(default_factory=dict)
    """Those that differ from the bundle's."""
    homes: Mapping[str, Sequence[Home]] = field(default_factory=dict)
    """One for each slot, in the classes whose slots stand for places."""
    origins: Mapping[str, Sequence[Home]] = field(default_factory=dict)
    """Likewise, where only the place in which an object appears tells its slot."""
    include: tuple[str, ...] = ()
    """Our optional classes that OCAtari always lists."""
    gauges: tuple[str, ...] = ()
    """Classes whose state is their width, and not their position."""
    needs_orientation: bool = False
    """Whether the state has the player's heading in it."""


def _lanes(*rows: int) -> list[Home]:
    return [(None, y) for y in rows]


def _columns(*columns: int) -> list[Home]:
    return [(x, None) for x in columns]


_SPARE = 1000
"""A row so far off that its slot is taken last."""
# Three slots a lane, from left to right. The leader of a group enters first, so one that enters at the left takes the
# last of them. These homes are too close to move anyone later.
_SEAQUEST_GROUPS: list[Home] = [(x, y) for y in (141, 117, 93, 69) for x in (81, 80, 79)]
_PILLS: list[Home] = [(8 + 8 * column + 4 * (column > 8), 7 + 12 * row) for row in range(14) for column in range(18)]

_LAYOUTS = {
    "Asteroids": Layout(needs_orientation=True),
    "Carnival": Layout(capacities={"Rabbit": 6, "Duck": 5, "ExtraBullets": 4, "Owl": 3, "FlyingDuck": 6}),
    "Freeway": Layout(homes={"Chicken": _columns(44, 108), "Car": _lanes(*range(27, 172, 16))}),
    "Kangaroo": Layout(  # The order of the first level.
        origins={
            "Fruit": _lanes(60, 84, 108),
            "Ladder": _lanes(132, 85, 37, *[_SPARE] * 3),
            "Platform": _lanes(172, 28, 76, 124, *[_SPARE] * 16),
        }
    ),
    "MsPacman": Layout(
        capacities={"Pill": len(_PILLS)},
        homes={"PowerPill": [(148, 146), (148, 14), (8, 147), (8, 15)], "Pill": _PILLS},
        include=("Pill",),
    ),
    "Riverraid": Layout(capacities=dict.fromkeys(("FuelDepot", "Tanker", "Helicopter", "House", "Jet"), 4)),
    "Seaquest": Layout(
        homes={
            "Shark": _SEAQUEST_GROUPS,
            "Submarine": _SEAQUEST_GROUPS,
            "Diver": _lanes(69, 93, 117, 141),
            "EnemyMissile": _lanes(73, 97, 121, 145),
        },
        gauges=("OxygenBar",),
    ),
    "Skiing": Layout(needs_orientation=True),
    # The last bullet is the player's, which starts low.
    "SpaceInvaders": Layout(homes={"Shield": _columns(42, 74, 106)}, origins={"Bullet": _lanes(130, 130, 190)}),
}


COMPARED = ("Freeway", "Kangaroo", "Seaquest")
"""Besides the checked games, those whose slots were compared with OCAtari's one by one."""


def layout_of(game: str) -> Layout:
    return _LAYOUTS.get(game, Layout())
