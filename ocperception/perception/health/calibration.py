"""What a bundle sees in ordinary play, against which the health signal measures each step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ocperception.core.checks import check_int, check_number

MAX_DISTANCE = 2.0
"""Between two encodings of unit length."""
MAX_WATCHED = 62
"""The first found classes, which have a bit each in the health signal."""
_USUAL_DOUBT = 0.2
_PALETTE_SIZE, _MIN_PALETTE_SHARE = 32, 0.9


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
    palette: tuple[int, ...] = ()
    """The commonest colours of its frames, likewise."""
    scenery_motion: float = 1.0
    """The share of what moves that may be no object, in ordinary play. At 1, motion is not checked."""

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
            colors={name: check_int("a colour", own, 0, 0xFFFFFF) for name, own in dict(fields["colors"]).items()},
            palette=tuple(check_int("a colour", own, 0, 0xFFFFFF) for own in fields["palette"]),
            scenery_motion=check_number("scenery_motion", fields["scenery_motion"], 0, 1),
        )

    @classmethod
    def lenient(cls, names: Sequence[str]) -> "Calibration":
        """For a classifier that has not been calibrated. It drops no object."""
        count = len(names) + 1
        return cls(
            doubt=(_USUAL_DOUBT,) * count,
            unknown=(MAX_DISTANCE,) * count,
            strange_share=1,
            most_objects=10**6,
            constant=(),
        )


def find_palette(frames: np.ndarray) -> tuple[int, ...]:
    """Of RGB frames. It is empty where they have too many colours for one to be told again, as in a video."""
    colors, counts = np.unique(frames[:, ::4, ::4] @ [1 << 16, 1 << 8, 1], return_counts=True)
    commonest = np.sort(np.argsort(-counts, kind="stable")[:_PALETTE_SIZE])
    return tuple(colors[commonest].tolist()) if counts[commonest].sum() >= _MIN_PALETTE_SHARE * counts.sum() else ()
