"""How objects are read from the console's RAM."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, Protocol

SCREEN_WIDTH = 160
"""Sprites wrap around at this x."""

RamObject = tuple[str, int, int, int, int]
"""Class name, `x`, `y`, `w`, `h`."""
ReadObjects = Callable[[list[int]], list[RamObject]]
"""A pure function of the 128 bytes, so frame skips, resets and other envs cannot disturb it.

It may give boxes that repeat or leave the screen: `RamDecoder` merges and clips them.
"""


class RamReader(Protocol):
    """Follows the RAM of one env."""

    def reset(self, ram: list[int]) -> None:
        """Start an episode."""

    def advance(self, ram: list[int]) -> None:
        """Take in the next moment."""

    def objects(self, ram: list[int]) -> list[RamObject]:
        """The objects of the moment that `advance` took in last."""

    def clone(self) -> Any:
        """The reader's state."""

    def restore(self, state: Any) -> None:
        """Go back to the moment at which `clone` gave `state`."""


class StatelessReader:
    """A `RamReader` that needs no history. Each of its functions finds some of the objects."""

    def __init__(self, functions: Sequence[ReadObjects]) -> None:
        self._functions = functions

    def reset(self, ram: list[int]) -> None:
        pass

    def advance(self, ram: list[int]) -> None:
        pass

    def objects(self, ram: list[int]) -> list[RamObject]:
        return [thing for read in self._functions for thing in read(ram)]

    def clone(self) -> Any:
        return None

    def restore(self, state: Any) -> None:
        pass


class ReaderWithHud:
    """A `RamReader` that takes the `playfield_classes` from one reader, and all others from a second."""

    def __init__(self, playfield: StatelessReader, hud: RamReader, playfield_classes: Collection[str]) -> None:
        self._playfield, self._hud, self._playfield_classes = playfield, hud, playfield_classes

    def reset(self, ram: list[int]) -> None:
        self._hud.reset(ram)

    def advance(self, ram: list[int]) -> None:
        self._hud.advance(ram)

    def objects(self, ram: list[int]) -> list[RamObject]:
        hud = [thing for thing in self._hud.objects(ram) if thing[0] not in self._playfield_classes]
        return self._playfield.objects(ram) + hud

    def clone(self) -> Any:
        return self._hud.clone()

    def restore(self, state: Any) -> None:
        self._hud.restore(state)
