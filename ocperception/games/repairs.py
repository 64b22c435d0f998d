"""The operations from which a game's repairs of OCAtari's objects are built.

`classes` is one name, or several with spaces between. `where` limits an operation to the boxes that it accepts.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ocperception.games.readers import SCREEN_WIDTH, RamObject


class Box(NamedTuple):
    """An object's top-left corner and size, in pixels."""

    x: int
    y: int
    w: int
    h: int


Repair = Callable[[list[RamObject]], list[RamObject]]
"""A pure function of one frame's objects, so it serves stored labels as it does a running game."""
Condition = Callable[[Box], bool]
Area = tuple[int, int, int, int]
"""`x0, y0, x1, y1`."""


def _each(classes: str, where: Condition | None, change: Callable[[str, Box], Iterable[RamObject]]) -> Repair:
    names = frozenset(classes.split())

    def repair(objects: list[RamObject]) -> list[RamObject]:
        repaired: list[RamObject] = []
        for thing in objects:
            if thing[0] in names and (where is None or where(Box(*thing[1:]))):
                repaired += change(thing[0], Box(*thing[1:]))
            else:
                repaired.append(thing)
        return repaired

    return repair


def shift(
    classes: str,
    dx: int = 0,
    dy: int = 0,
    *,
    w: int | None = None,
    h: int | None = None,
    where: Condition | None = None,
) -> Repair:
    """Move boxes by `dx` and `dy`, and give them the width `w` and the height `h`."""
    return _each(classes, where, lambda name, box: [(name, box.x + dx, box.y + dy, w or box.w, h or box.h)])


def drop(classes: str, *, where: Condition | None = None) -> Repair:
    """Remove phantoms."""
    return _each(classes, where, lambda name, box: [])


def rename(classes: str, new: str, *, where: Condition | None = None) -> Repair:
    """Merge classes that are one thing, or correct a wrong name."""
    return _each(classes, where, lambda name, box: [(new, *box)])


def clip(classes: str, area: Area) -> Repair:
    """Cut boxes down to the area in which their sprites can show."""
    return _each(classes, None, lambda name, box: clipped([(name, *box)], area))


def split(classes: str, w: int, h: int) -> Repair:
    """Cut runs into tiles of width `w` and height `h`."""

    def tiles(name: str, box: Box) -> list[RamObject]:
        return [(name, x, y, w, h) for y in range(box.y, box.y + box.h, h) for x in range(box.x, box.x + box.w, w)]

    return _each(classes, None, tiles)


def wrap(name: str) -> Repair:
    """Add the part that shows at the other side of a box that an edge cuts. A class's widest box counts as whole."""

    def repair(objects: list[RamObject]) -> list[RamObject]:
        own = [thing for thing in objects if thing[0] == name]
        whole = max((w for _, _, _, w, _ in own), default=0)
        cut = [(x, y, whole - w, h) for _, x, y, w, h in own if w < whole and x in (0, SCREEN_WIDTH - w)]
        return objects + [(name, 0 if x else SCREEN_WIDTH - rest, y, rest, h) for x, y, rest, h in cut]

    return repair


def join(name: str, gap: int = 0) -> Repair:
    """Make one object of a class's boxes that are at most `gap` pixels apart."""

    def repair(objects: list[RamObject]) -> list[RamObject]:
        wholes: list[Area] = []
        for _, x, y, w, h in (thing for thing in objects if thing[0] == name):
            whole = x, y, x + w, y + h
            while near := [other for other in wholes if _gap(whole, other) <= gap]:
                wholes = [other for other in wholes if other not in near]
                lefts, tops, rights, bottoms = zip(whole, *near, strict=True)
                whole = min(lefts), min(tops), max(rights), max(bottoms)
            wholes.append(whole)
        others = [thing for thing in objects if thing[0] != name]
        return others + [(name, left, top, right - left, bottom - top) for left, top, right, bottom in wholes]

    return repair


def _gap(one: Area, other: Area) -> int:
    return max(one[0] - other[2], other[0] - one[2], one[1] - other[3], other[1] - one[3])


def clipped(objects: Iterable[RamObject], area: Area) -> list[RamObject]:
    """The parts of objects that lie in an area."""
    inside = []
    for name, x, y, w, h in objects:
        left, top, right, bottom = max(x, area[0]), max(y, area[1]), min(x + w, area[2]), min(y + h, area[3])
        if left < right and top < bottom:
            inside.append((name, left, top, right - left, bottom - top))
    return inside
