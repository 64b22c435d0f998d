"""Sorts a game's sprites into kinds, by the rules in games/GAME.txt. docs/guides/scoring.md explains those."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ocperception.evaluation.layers.frame import LAYERS
from ocperception.evaluation.layers.truth.sprites import Sprite
from ocperception.formats.files import FormatError

FOLDER = Path(__file__).with_name("games")
ROLES = ("play", "display", "decoration", "terrain")
_RULE = re.compile(rf"({'|'.join(ROLES)})\s+([^:]+):(.*)")
_RANGE = re.compile(r"(rows|columns|width|height)=(\d+)(?:-(\d+))?")
_COLORS = re.compile(r"colors=([0-9a-f]{2}(?:,[0-9a-f]{2})*)")


class Kind(NamedTuple):
    role: str
    name: str
    is_playfield: bool


@dataclass
class _Rule:
    role: str
    name: str
    layers: set[str] = field(default_factory=set)
    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)
    colors: set[int] = field(default_factory=set)

    def takes(self, sprite: Sprite) -> bool:
        if sprite.layer not in self.layers if self.layers else sprite.layer == "PF":
            return False
        x0, y0, x1, y1 = sprite.box
        spans = {"rows": (y0, y1 - 1), "columns": (x0, x1 - 1), "width": (x1 - x0,) * 2, "height": (y1 - y0,) * 2}
        fits = all(low <= spans[name][0] and spans[name][1] <= high for name, (low, high) in self.ranges.items())
        return fits and (not self.colors or sprite.color in self.colors)


class Kinds:
    """The first rule that takes a sprite gives its kind. What no rule takes is play.

    Args:
        text: A rule a line, such as `display score: P0 P1 rows=0-20`.
        source: What an error calls the text.
    """

    def __init__(self, text: str = "", source: str = "the rules") -> None:
        lines = ((number, line.partition("#")[0].strip()) for number, line in enumerate(text.splitlines(), start=1))
        self._rules = [_parse(line, f"Line {number} of {source}") for number, line in lines if line]
        self._known: dict[tuple[object, ...], Kind | None] = {}

    @classmethod
    def of(cls, game: str, file: Path | None = None) -> "Kinds":
        """From `file`, or else the game's own rules, if it has any."""
        if file is None:
            return cls.of(game, own) if (own := FOLDER / f"{game}.txt").is_file() else cls()
        try:
            return cls(file.read_text(encoding="utf-8-sig"), str(file))
        except UnicodeDecodeError as error:
            raise FormatError(f"{file} is not UTF-8. Save it as that.") from error

    def __bool__(self) -> bool:
        return bool(self._rules)

    def ruled(self, sprite: Sprite) -> Kind | None:
        if (key := sprite[:3]) not in self._known:
            rule = next((rule for rule in self._rules if rule.takes(sprite)), None)
            self._known[key] = Kind(rule.role, rule.name, sprite.layer == "PF") if rule else None
        return self._known[key]

    def __call__(self, sprite: Sprite) -> Kind:
        is_playfield = sprite.layer == "PF"
        name = "changing playfield" if is_playfield else "other sprites" if self else f"sprites of {sprite.layer}"
        return self.ruled(sprite) or Kind("play", name, is_playfield)


def _parse(line: str, place: str) -> _Rule:
    if not (parts := _RULE.fullmatch(line)):
        raise FormatError(f"{place} must begin with one of {', '.join(ROLES)}, then a name and a colon; got {line!r}")
    rule = _Rule(parts[1], parts[2].strip())
    for word in parts[3].split():
        if word in LAYERS:
            rule.layers.add(word)
        elif found := _RANGE.fullmatch(word):
            rule.ranges[found[1]] = int(found[2]), int(found[3] or found[2])
        elif found := _COLORS.fullmatch(word):
            rule.colors = set(bytes.fromhex(found[1].replace(",", "")))
        else:
            raise FormatError(
                f"{place} has {word!r}. A condition is a layer ({', '.join(LAYERS)}), a range such as rows=0-20 (also "
                "columns, width and height), or colours such as colors=0e,1a."
            )
    return rule
