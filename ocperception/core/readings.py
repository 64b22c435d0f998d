"""What training found to read from a game's frames, beside the boxes. Places are in the network's pixels."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ocperception.core.checks import check_choice, check_int
from ocperception.core.schema import STATES, TURNING

FACING_ROWS, FACING_COLUMNS = 8, 4
"""Cells of one half of a silhouette."""
MAX_WEIGHT = 99
MAX_REACH = 40
AXES = ("x", "y")
_WHITE = 0xFFFFFF
_MAX_NUMBERS = 256


@dataclass(frozen=True)
class Gauge:
    """A bar or a row of icons. Its reading is the share of its probes that are filled."""

    found: str
    name: str | None
    """None if it is ignored."""
    columns: tuple[int, ...]
    rows: tuple[int, ...]
    color: int
    """As 0xRRGGBB."""
    marks: str = "empty"
    """What that colour marks: a probe that is "empty", or one that is "filled"."""


@dataclass(frozen=True)
class Scroll:
    """Where scenery slides along one axis."""

    lines: tuple[int, ...]
    """Rows for "x", columns for "y"."""
    start: int
    end: int
    """Of the lines, along the axis."""
    reach: int
    """The largest shift of a step."""


@dataclass(frozen=True)
class Readings:
    """A game's gauges, the looks of its classes, and its scrolling.

    Args:
        gauges: In the order in which they were found.
        facing: By found class, the weights of its silhouette's cells. Their sum is positive if it faces right.
        states: By found class, the mean colour of each of its lasting looks, as 0xRRGGBB.
        scrolls: By axis, "x" or "y".
        turning: By found class: its colour as 0xRRGGBB; at angle 0, the degrees of its long axis and of the way in
            which it tapers; and 1 if it does taper, so that its two ends can be told apart.

    Example:
        >>> readings = Readings((Gauge("GaugeA", "GaugeA", (50, 60), (170, 170), 0),))
        >>> readings.renamed({"GaugeA": "Oxygen"}).offered
        ('terrain', 'Gauge.Oxygen')
    """

    gauges: tuple[Gauge, ...] = ()
    facing: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    states: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    scrolls: Mapping[str, Scroll] = field(default_factory=dict)
    turning: Mapping[str, tuple[int, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        present = [gauge.name for gauge in self.gauges if gauge.name is not None]
        for names in ([gauge.found for gauge in self.gauges], present):
            for name in names:
                if not isinstance(name, str) or not name.isidentifier():
                    raise ValueError(f"a gauge's name must be one word, such as Oxygen; got {name!r}")
                if names.count(name) > 1:
                    raise ValueError(f"two gauges are named {name}; rename one")

    def __bool__(self) -> bool:
        return bool(self.gauges or self.facing or self.states or self.scrolls or self.turning)

    @property
    def offered(self) -> tuple[str, ...]:
        """The features that it can give."""
        known = {"facing": self.facing, "state": self.states, "terrain": True, "camera": self.scrolls}
        known |= dict.fromkeys(TURNING, self.turning)
        gauges = (f"Gauge.{gauge.name}" for gauge in self.gauges if gauge.name is not None)
        return (*(feature for feature, found in known.items() if found), *gauges)

    def renamed(self, names: Mapping[str, str | None]) -> Readings:
        """With new names for the gauges that were found under the keys. One that is named None is not offered."""
        found = [gauge.found for gauge in self.gauges]
        if unknown := [name for name in names if name not in found]:
            raise ValueError(f"no gauge was found as {unknown[0]!r}; there are {', '.join(found) or 'none'}")
        return replace(self, gauges=tuple(replace(own, name=names.get(own.found, own.name)) for own in self.gauges))

    def to_dict(self) -> dict[str, Any]:
        """As JSON values, without the empty parts. Numbers are joined, since a manifest gives each item a line."""
        parts = {
            "gauges": [_joined(vars(gauge)) for gauge in self.gauges],
            "facing": _joined(self.facing),
            "states": _joined(self.states),
            "scrolls": {axis: _joined(vars(scroll)) for axis, scroll in self.scrolls.items()},
            "turning": _joined(self.turning),
        }
        return {key: part for key, part in parts.items() if part}

    @classmethod
    def from_dict(cls, parts: Mapping[str, Any], frame_size: Sequence[int], classes: Collection[str]) -> Readings:
        """Read what `to_dict` gave. It checks every place, since the kernels do not."""
        for key, part in parts.items():
            check_choice("a part of readings", key, ("gauges", "facing", "states", "scrolls", "turning"))
            if not isinstance(part, kind := list if key == "gauges" else dict):
                raise ValueError(f"the readings' {key} must be a {kind.__name__}; got {part!r}")
        facing, states, cells = parts.get("facing", {}), parts.get("states", {}), FACING_ROWS * FACING_COLUMNS
        turning = parts.get("turning", {})
        for name in (*facing, *states, *turning):
            check_choice("a class with facing, states or turning", name, classes)
        return cls(
            tuple(_gauge(entry, frame_size) for entry in parts.get("gauges", ())),
            {
                name: _numbers(f"the facing of {name}", text, -MAX_WEIGHT, MAX_WEIGHT, cells, cells)
                for name, text in facing.items()
            },
            {name: _numbers(f"the states of {name}", text, 0, _WHITE, 2, STATES) for name, text in states.items()},
            {axis: _scroll(axis, entry, frame_size) for axis, entry in parts.get("scrolls", {}).items()},
            {name: _numbers(f"the turning of {name}", text, 0, _WHITE, 4, 4) for name, text in turning.items()},
        )


def _joined(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {key: " ".join(map(str, value)) if isinstance(value, tuple) else value for key, value in entries.items()}


def _numbers(name: str, text: Any, low: int, high: int, fewest: int = 1, most: int = _MAX_NUMBERS) -> tuple[int, ...]:
    words = text.split() if isinstance(text, str) else []
    if not fewest <= len(words) <= most or not all(word.removeprefix("-").isdecimal() for word in words):
        count = fewest if fewest == most else f"{fewest} to {most}"
        raise ValueError(f"{name} must be a string of {count} whole numbers; got {text!r}")
    return tuple(check_int(f"each of {name}", int(word), low, high) for word in words)


def _gauge(entry: Mapping[str, Any], frame_size: Sequence[int]) -> Gauge:
    found = entry["found"]
    columns = _numbers(f"the columns of {found}", entry["columns"], 0, frame_size[1] - 1)
    rows = _numbers(f"the rows of {found}", entry["rows"], 0, frame_size[0] - 1, len(columns), len(columns))
    color = check_int(f"the colour of {found}", entry["color"], 0, _WHITE)
    check_choice(f"what the colour of {found} marks", entry["marks"], ("empty", "filled"))
    return Gauge(found, entry["name"], columns, rows, color, entry["marks"])


def _scroll(axis: str, entry: Mapping[str, Any], frame_size: Sequence[int]) -> Scroll:
    check_choice("a scroll's axis", axis, AXES)
    across, along = frame_size if axis == "x" else frame_size[::-1]
    start = check_int("a scroll's start", entry["start"], 0, along - 1)
    return Scroll(
        _numbers("a scroll's lines", entry["lines"], 0, across - 1),
        start,
        check_int("a scroll's end", entry["end"], start + 1, along),
        check_int("a scroll's reach", entry["reach"], 1, MAX_REACH),
    )
