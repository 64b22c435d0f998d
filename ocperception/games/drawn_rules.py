"""How to tell whether a frame shows an object that RAM reports. For evaluation only: no detector may know colours."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class _PixelRule:
    share: float = 0.1
    """How much of its box a sprite fills at least. Below that, the pixels are a neighbour's."""
    reach: tuple[int, int] = (0, 0)
    """How far in x and y to look around the box, for sprites that leave it within one emulator frame."""


@dataclass(frozen=True)
class HasColors(_PixelRule):
    """An object is drawn if enough of its box has its colours, each given as 0xRRGGBB."""

    colors: tuple[int, ...]


@dataclass(frozen=True)
class HidesBackground(_PixelRule):
    """An object is drawn if enough of its box differs from the background, in a game whose colours change."""

    pixel: tuple[int, int]
    """The row and column of one that always shows the background."""


@dataclass(frozen=True)
class SharesColor(_PixelRule):
    """An object is drawn if enough of its box has the colour of some scenery, in a game whose colours change."""

    pixel: tuple[int, int]
    """The row and column of one that always shows that scenery."""


@dataclass(frozen=True)
class HidesColors(_PixelRule):
    """An object is drawn if enough of its box has none of the scenery's colours, where the scenery is patterned."""

    colors: tuple[int, ...]


@dataclass(frozen=True)
class AlwaysDrawn:
    """The game never hides an object of this class while RAM reports it. The tests hold a game to that."""


DrawnRule = HasColors | HidesBackground | SharesColor | HidesColors | AlwaysDrawn
