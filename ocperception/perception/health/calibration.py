"""What a bundle sees in ordinary play, against which the health signal measures each step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ocperception.core.checks import check_int, check_number
from ocperception.core.games import Game

MAX_DISTANCE = 2.0
"""Between two encodings of unit length."""
_USUAL_DOUBT = 0.2
_USUAL_STRANGE_SHARE = 0.4
_MIN_PRESENCE = 0.9


@dataclass(frozen=True, kw_only=True)
class Calibration:
    doubt: tuple[float, ...]
    """For each found class, and last for rejects: a thing further than this from every example is strange."""
    unknown: tuple[float, ...]
    """Likewise, the distance from which it is not reported at all."""
    strange_share: float
    """Of all things in view. Ordinary play stays well below it."""
    most_objects: int
    constant: tuple[str, ...]
    """The found classes that are never out of view for long."""
    colors: Mapping[str, int] = field(default_factory=dict)
    """Those of them that always wear one colour, with that colour as 0xRRGGBB. The network itself hardly minds."""

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any], names: Sequence[str]) -> "Calibration":
        doubt, unknown = (
            tuple(check_number(f"a distance in {key}", value, 1e-3, MAX_DISTANCE) for value in fields[key])
            for key in ("doubt", "unknown")
        )
        if not len(doubt) == len(unknown) == len(names) + 1 or not set(fields["constant"]) <= set(names):
            raise ValueError(f"the calibration does not fit the classes {', '.join(names)}")
        return cls(
            doubt=doubt,
            unknown=unknown,
            strange_share=check_number("strange_share", fields["strange_share"], 0.01, 1),
            most_objects=check_int("most_objects", fields["most_objects"], 1, 10**6),
            constant=tuple(fields["constant"]),
            colors={
                name: check_int("a colour", own, 0, 0xFFFFFF) for name, own in dict(fields.get("colors", {})).items()
            },
        )

    @classmethod
    def assumed(cls, game: Game, names: Sequence[str], scores: Mapping[str, Any]) -> "Calibration":
        """For a bundle that was stored without one. It drops no object, so the bundle's boxes and names stay."""
        counts = {name: own["objects"] for name, own in scores.get("classes", {}).items()}
        # Other classes that fill every test frame may still go for good, as Carnival's wheel does.
        rivals = [name for name in ("Player", "Enemy") if name in names]
        return cls(
            doubt=(_USUAL_DOUBT,) * (len(names) + 1),
            unknown=(MAX_DISTANCE,) * (len(names) + 1),
            strange_share=_USUAL_STRANGE_SHARE,
            most_objects=3 * len(game.complete.schema.slot_names) + 10,
            constant=tuple(name for name in rivals if counts.get(name, 0) >= _MIN_PRESENCE * scores.get("frames", 1)),
        )
