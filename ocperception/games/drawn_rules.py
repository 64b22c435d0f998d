"""How to tell whether a frame shows an object that RAM reports. For evaluation only: no detector may know colours."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HasColors:
    """An object is drawn if enough of its box has its colours.

    Args:
        colors: As 0xRRGGBB.
        share: How much of its box a sprite fills at least. Below that, the pixels are a neighbour's.
        reach: How far in x and y to look around the box, for sprites that leave it within one emulator frame.
    """

    colors: tuple[int, ...]
    share: float = 0.1
    reach: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class HidesBackground:
    """An object is drawn if enough of its box differs from the background, in a game whose colours change.

    Args:
        pixel: The row and column of a pixel that always shows the background.
        share: As in `HasColors`.
        reach: As in `HasColors`.
    """

    pixel: tuple[int, int]
    share: float = 0.1
    reach: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class SharesColor:
    """An object is drawn if enough of its box has the colour of some scenery, in a game whose colours change.

    Args:
        pixel: The row and column of a pixel that always shows that scenery.
        share: As in `HasColors`.
        reach: As in `HasColors`.
    """

    pixel: tuple[int, int]
    share: float = 0.1
    reach: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class HidesColors:
    """An object is drawn if enough of its box has none of the scenery's colours, where the scenery is patterned.

    Args:
        colors: The scenery's, as 0xRRGGBB.
        share: As in `HasColors`.
        reach: As in `HasColors`.
    """

    colors: tuple[int, ...]
    share: float = 0.1
    reach: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class AlwaysDrawn:
    """The game never hides an object of this class while RAM reports it. The tests hold a game to that."""


DrawnRule = HasColors | HidesBackground | SharesColor | HidesColors | AlwaysDrawn
