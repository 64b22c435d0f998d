"""The layout of the observation vector."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ocperception.core.checks import check_int

FEATURES = ("present", "x", "y", "dx", "dy", "w", "h")
DEFAULT_FEATURES = FEATURES[:5]
LOOKS = ("red", "green", "blue", "lean")
"""Features of a slot that are read from the pixels in its box."""
SCENERY = "scenery"
"""Among the features, it asks for the colours of a grid of cells around the player, after all slots."""
SCENERY_ROWS = ("up3", "up2", "up1", "level", "down1", "down2", "down3")
SCENERY_COLUMNS = ("left3", "left2", "left1", "middle", "right1", "right2", "right3")
SCENERY_NAMES = tuple(
    f"Scenery.{row}_{column}_{color}" for row in SCENERY_ROWS for column in SCENERY_COLUMNS for color in LOOKS[:3]
)
MOTION_UNIT = 8.0
"""Pixels per step that make `dx` or `dy` equal 1."""
MAX_JUMP = 40.0
"""Pixels per step beyond which a detection is a new object, not a moved one."""
_USUAL_PIXELS = 40_000
MAX_SLOTS = 1024
MAX_FRAME_SIDE = 4096


def frame_scale(frame_size: Sequence[int]) -> int:
    """How many times larger than Atari's a frame is, each way. `MOTION_UNIT` and `MAX_JUMP` grow by it."""
    return max(1, round((frame_size[0] * frame_size[1] / _USUAL_PIXELS) ** 0.5))


@dataclass(frozen=True)
class ObjectClass:
    """A kind of object and the slots that it gets.

    Args:
        name: The label of its detections.
        capacity: Its slots: the most objects of this class that an observation holds.
        hold: Steps for which an unseen object stays present where it was last seen.

    Example:
        >>> SlotSchema([ObjectClass("Player"), ObjectClass("Ghost", capacity=2, hold=3)]).slot_names
        ('Player', 'Ghost1', 'Ghost2')
    """

    name: str
    capacity: int = 1
    hold: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise ValueError(f"a class name must be a non-empty string; got {self.name!r}")
        check_int(f"the capacity of {self.name}", self.capacity, 1, MAX_SLOTS)
        check_int(f"the hold of {self.name}", self.hold, 0, 1000)


@dataclass(frozen=True, init=False)
class SlotSchema:
    """Ordered classes with capacities, and the features of each slot.

    Args:
        classes: Each class's name and capacity, or `ObjectClass`es, in the order of their slots. The attribute is a
            tuple of `ObjectClass`es.
        frame_size: Height and width in pixels.
        features: The entries of each slot, in order, from `present`, `x`, `y`, `dx`, `dy`, `w`, `h`, `red`, `green`,
            `blue` and `lean`. The first five by default. `scenery` adds the colours around the player after all slots,
            and sets the attribute of that name.

    Example:
        >>> SlotSchema({"Player": 1, "Alien": 2}, features=("x",)).feature_names
        ('Player.x', 'Alien1.x', 'Alien2.x')
    """

    classes: tuple[ObjectClass, ...]
    frame_size: tuple[int, int]
    features: tuple[str, ...]
    scenery: bool = field(default=False, repr=False)

    def __init__(
        self,
        classes: Mapping[str, int] | Iterable[ObjectClass],
        frame_size: Sequence[int] = (210, 160),
        features: Sequence[str] = DEFAULT_FEATURES,
    ) -> None:
        kinds = tuple(ObjectClass(*item) for item in classes.items()) if isinstance(classes, Mapping) else (*classes,)
        if not kinds or not all(isinstance(kind, ObjectClass) for kind in kinds):
            raise ValueError(f"classes must be like {{'Ball': 1}} or [ObjectClass('Ball', 1)]; got {classes!r}")
        check_int("the number of slots", sum(kind.capacity for kind in kinds), 1, MAX_SLOTS)
        if len(frame_size) != 2:
            raise ValueError(f"frame_size must be (height, width); got {frame_size!r}")
        size = tuple(check_int("a frame side", side, 1, MAX_FRAME_SIDE) for side in frame_size)
        chosen = () if isinstance(features, str) else tuple(features)
        of_slots, known = tuple(name for name in chosen if name != SCENERY), (*FEATURES, *LOOKS)
        if not of_slots or len(set(chosen)) != len(chosen) or not set(of_slots) <= set(known):
            raise ValueError(
                f"features must be a sequence of distinct names from {known}, which {SCENERY!r} may join; "
                f"got {features!r}"
            )
        self.__dict__.update(classes=kinds, frame_size=size, features=of_slots, scenery=SCENERY in chosen)
        for names in (self.class_names, self.slot_names):
            if repeated := sorted({name for name in names if names.count(name) > 1}):
                raise ValueError(f"class and slot names must be distinct; rename {', '.join(repeated)}")

    @property
    def class_names(self) -> tuple[str, ...]:
        """One name a class, in the order of their slots."""
        return tuple(kind.name for kind in self.classes)

    @property
    def slot_names(self) -> tuple[str, ...]:
        """One name a slot; numbered from 1 where a class has several."""
        return tuple(
            kind.name if kind.capacity == 1 else f"{kind.name}{number}"
            for kind in self.classes
            for number in range(1, kind.capacity + 1)
        )

    @property
    def feature_names(self) -> tuple[str, ...]:
        """One name an entry of the vector."""
        of_slots = tuple(f"{slot}.{feature}" for slot in self.slot_names for feature in self.features)
        return of_slots + SCENERY_NAMES * self.scenery

    @property
    def slot_entries(self) -> int:
        """How many of the vector's entries belong to slots. They come first."""
        return sum(kind.capacity for kind in self.classes) * len(self.features)

    @property
    def chosen_features(self) -> tuple[str, ...]:
        """The `features=` that give this layout: those of each slot, and `scenery` if it has that."""
        return self.features + (SCENERY,) * self.scenery

    @property
    def motion_unit(self) -> float:
        """Pixels per step that make `dx` or `dy` equal 1."""
        return MOTION_UNIT * frame_scale(self.frame_size)

    def with_features(self, features: Sequence[str] | None) -> SlotSchema:
        """The same slots with other features.

        Args:
            features: The new entries of each slot, or None to keep these.
        """
        return self if features is None else SlotSchema(self.classes, self.frame_size, features)

    def encoding(self) -> np.ndarray:
        """(features, 4) rows of `scale, shift, low, high`: an entry is `pixels * scale + shift`, clipped."""
        height, width = self.frame_size
        fastest = MAX_JUMP / MOTION_UNIT
        rows = {
            "present": (1, 0, 0, 1),
            "x": (2 / width, -1, -1, 1),
            "y": (2 / height, -1, -1, 1),
            "dx": (1 / self.motion_unit, 0, -fastest, fastest),
            "dy": (1 / self.motion_unit, 0, -fastest, fastest),
            "w": (1 / width, 0, 0, 1),
            "h": (1 / height, 0, 0, 1),
            **dict.fromkeys(LOOKS[:3], (1, 0, 0, 1)),
            "lean": (1, 0, -1, 1),
        }
        return np.array([rows[feature] for feature in self.features], dtype=np.float32)

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and the highest vector."""
        rows = np.tile(self.encoding(), (len(self.slot_names), 1))
        colors = np.zeros(len(SCENERY_NAMES) * self.scenery, np.float32)
        return np.append(rows[:, 2], colors), np.append(rows[:, 3], colors + 1)

    def differences(self, other: SlotSchema) -> list[str]:
        """In words, each way in which `other` differs from this schema.

        Args:
            other: The schema that was found where this one was expected.
        """
        mine, theirs = self._summary(), other._summary()
        return [
            f"{aspect}: expected {mine[aspect]}, got {theirs[aspect]}"
            for aspect in mine
            if mine[aspect] != theirs[aspect]
        ]

    def _summary(self) -> dict[str, Any]:
        classes = [f"{c.name} x{c.capacity}" + (f" (hold {c.hold})" if c.hold else "") for c in self.classes]
        return {"classes": classes, "frame size": self.frame_size, "features": self.chosen_features}

    def to_dict(self) -> dict[str, Any]:
        """The schema as JSON values, for `from_dict`."""
        classes = [asdict(kind) for kind in self.classes]
        return {"classes": classes, "frame_size": list(self.frame_size), "features": list(self.chosen_features)}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> SlotSchema:
        """Read a stored schema.

        Args:
            fields: What `to_dict` gave.
        """
        return cls([ObjectClass(**kind) for kind in fields["classes"]], fields["frame_size"], fields["features"])
