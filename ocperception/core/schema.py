"""The layout of the observation vector."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from ocperception.core.checks import check_int
from ocperception.core.roles import ROLES, Role, suggest_role

FEATURES = ("present", "x", "y", "dx", "dy", "w", "h")
DEFAULT_FEATURES = FEATURES[:5]
LOOKS = ("red", "green", "blue", "lean")
POSE = ("facing", "state")
TURNING = ("angle", "spin")
APPEARANCE = LOOKS + POSE + TURNING
"""Features of a slot that are read from the pixels in its box."""
STATES = 4
"""The most looks of one class that `state` tells apart."""
GAUGE, CAMERA, TERRAIN, CONTROLS, SCENERY = "Gauge.", "camera", "terrain", "controls", "scenery"
"""Features of the whole frame, whose entries follow the slots in this order. A gauge's name follows `GAUGE`."""
TERRAIN_DIRECTIONS = ("left", "right", "up", "down")
SCENERY_ROWS = ("up3", "up2", "up1", "level", "down1", "down2", "down3")
SCENERY_COLUMNS = ("left3", "left2", "left1", "middle", "right1", "right2", "right3")
TERRAIN_ROWS, TERRAIN_COLUMNS = SCENERY_ROWS[1:-1], SCENERY_COLUMNS[1:-1]
CAMERA_NAMES = ("Camera.dx", "Camera.dy")
TERRAIN_NAMES = (
    *(f"Terrain.{direction}" for direction in TERRAIN_DIRECTIONS),
    *(f"Terrain.{row}_{column}" for row in TERRAIN_ROWS for column in TERRAIN_COLUMNS),
)
SCENERY_NAMES = tuple(
    f"Scenery.{row}_{column}_{color}" for row in SCENERY_ROWS for column in SCENERY_COLUMNS for color in LOOKS[:3]
)
BUTTONS = ("up", "down", "left", "right", "fire")
CONTROL_NAMES = tuple(f"Controls.{when}_{button}" for when in ("last", "earlier", "lately") for button in BUTTONS)
_ENTRIES = {CAMERA: CAMERA_NAMES, TERRAIN: TERRAIN_NAMES, CONTROLS: CONTROL_NAMES, SCENERY: SCENERY_NAMES}
MOTION_UNIT = 8.0
"""Pixels per step that make `dx` or `dy` equal 1."""
MAX_JUMP = 40.0
"""Pixels per step beyond which a detection is a new object, not a moved one."""
_FASTEST = MAX_JUMP / MOTION_UNIT
SPIN_UNIT, FASTEST_SPIN = 0.1, 5.0
"""Radians per step that make `spin` equal 1, and its bound."""
_USUAL_PIXELS = 40_000
MAX_SLOTS = 1024
MAX_FRAME_SIDE = 4096
SlotOrder = Literal["position", "arrival"]


def frame_scale(frame_size: Sequence[int]) -> int:
    """How many times larger than Atari's a frame is, each way. `MOTION_UNIT` and `MAX_JUMP` grow by it."""
    return max(1, round((frame_size[0] * frame_size[1] / _USUAL_PIXELS) ** 0.5))


def entries_of(frame_feature: str) -> tuple[str, ...]:
    """The names of the entries that a feature of the whole frame adds."""
    return _ENTRIES.get(frame_feature, (frame_feature,))


def _split_features(features: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those of a slot, and those of the whole frame in the order of their entries."""
    chosen, known = () if isinstance(features, str) else tuple(features), (*FEATURES, *APPEARANCE)
    of_slots = tuple(name for name in chosen if name in known)
    gauges = (name for name in chosen if isinstance(name, str) and re.fullmatch(rf"{re.escape(GAUGE)}\w+", name))
    of_frame = (*gauges, *(name for name in _ENTRIES if name in chosen))
    if not of_slots or len({*of_slots, *of_frame}) != len(chosen):
        raise ValueError(
            f"features must be a sequence of distinct names from {known}, which {(f'{GAUGE}NAME', *_ENTRIES)} may "
            f"join; got {features!r}"
        )
    return of_slots, of_frame


@dataclass(frozen=True)
class ObjectClass:
    """A kind of object and the slots that it gets.

    Args:
        name: The label of its detections.
        capacity: Its slots: the most objects of this class that an observation holds.
        hold: Steps for which an unseen object stays present where it was last seen.
        role: "player", from which the scenery and agents' offsets are measured; "shot" or "player_shot", which fly
            straight; or "other". By default the name suggests it, once: a class that is renamed keeps its role.

    Example:
        >>> SlotSchema([ObjectClass("Player"), ObjectClass("Ghost", capacity=2, hold=3)]).slot_names
        ('Player', 'Ghost1', 'Ghost2')
        >>> ObjectClass("PlayerMissile").role, ObjectClass("Frog", role="player").role
        ('player_shot', 'player')
    """

    name: str
    capacity: int = 1
    hold: int = 0
    role: Role | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise ValueError(f"a class name must be a non-empty string; got {self.name!r}")
        check_int(f"the capacity of {self.name}", self.capacity, 1, MAX_SLOTS)
        check_int(f"the hold of {self.name}", self.hold, 0, 1000)
        if self.role is None:
            object.__setattr__(self, "role", suggest_role(self.name))
        elif self.role not in ROLES:
            raise ValueError(f"the role of {self.name} must be one of {ROLES}; got {self.role!r}")

    def __setstate__(self, state: dict[str, Any]) -> None:
        """SB3's zips hold pickled schemas, which may be from before there were roles."""
        ObjectClass.__init__(self, **state)


@dataclass(frozen=True, init=False)
class SlotSchema:
    """Ordered classes with capacities, and the features of each slot.

    Args:
        classes: Each class's name and capacity, or `ObjectClass`es, in the order of their slots. The attribute is a
            tuple of `ObjectClass`es.
        frame_size: Height and width in pixels.
        features: The entries of each slot, in order, from `present`, `x`, `y`, `dx`, `dy`, `w`, `h`, `red`, `green`,
            `blue`, `lean`, `facing`, `state`, `angle` and `spin`. The first five by default. `Gauge.NAME`, `camera`,
            `terrain`, `controls` and `scenery` add entries after all slots, and are kept in `frame_features`.
        slot_order: Which of its class's slots an object gets. By "position" that follows from where the objects are,
            so all sources agree. By "arrival" a new object takes the first free slot, and keeps it.

    Example:
        >>> SlotSchema({"Player": 1, "Alien": 2}, features=("x",)).feature_names
        ('Player.x', 'Alien1.x', 'Alien2.x')
    """

    classes: tuple[ObjectClass, ...]
    frame_size: tuple[int, int]
    features: tuple[str, ...]
    frame_features: tuple[str, ...] = field(default=(), repr=False)
    slot_order: SlotOrder = field(default="position", repr=False)

    def __init__(
        self,
        classes: Mapping[str, int] | Iterable[ObjectClass],
        frame_size: Sequence[int] = (210, 160),
        features: Sequence[str] = DEFAULT_FEATURES,
        slot_order: SlotOrder = "position",
    ) -> None:
        kinds = tuple(ObjectClass(*item) for item in classes.items()) if isinstance(classes, Mapping) else (*classes,)
        if not kinds or not all(isinstance(kind, ObjectClass) for kind in kinds):
            raise ValueError(f"classes must be like {{'Ball': 1}} or [ObjectClass('Ball', 1)]; got {classes!r}")
        check_int("the number of slots", sum(kind.capacity for kind in kinds), 1, MAX_SLOTS)
        if len(frame_size) != 2:
            raise ValueError(f"frame_size must be (height, width); got {frame_size!r}")
        size = tuple(check_int("a frame side", side, 1, MAX_FRAME_SIDE) for side in frame_size)
        of_slots, of_frame = _split_features(features)
        if slot_order not in get_args(SlotOrder):
            raise ValueError(f"slot_order must be one of {get_args(SlotOrder)}; got {slot_order!r}")
        self.__dict__.update(classes=kinds, frame_size=size, features=of_slots, frame_features=of_frame)
        if any(kind.capacity > 1 for kind in kinds):  # Otherwise both orders give the same vectors, and are equal.
            self.__dict__.update(slot_order=slot_order)
        for names in (self.class_names, self.slot_names):
            if repeated := sorted({name for name in names if names.count(name) > 1}):
                raise ValueError(f"class and slot names must be distinct; rename {', '.join(repeated)}")
        for entry in self.reading_names:
            slot, _, feature = entry.partition(".")
            if feature in of_slots and slot in self.slot_names:
                raise ValueError(f"{entry} would name two entries of the vector; rename the class {slot}")

    def __setstate__(self, state: dict[str, Any]) -> None:
        """As in `from_dict`, one that states no order was filled by arrival."""
        features = (*state["features"], *state.get("frame_features", [SCENERY] * state.get("scenery", False)))
        SlotSchema.__init__(self, state["classes"], state["frame_size"], features, state.get("slot_order", "arrival"))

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
    def player_slot(self) -> int | None:
        """The slot of the first class that has the role "player" and one slot, or None."""
        slot = 0
        for kind in self.classes:
            if kind.role == "player" and kind.capacity == 1:
                return slot
            slot += kind.capacity
        return None

    @property
    def feature_names(self) -> tuple[str, ...]:
        """One name an entry of the vector."""
        of_slots = tuple(f"{slot}.{feature}" for slot in self.slot_names for feature in self.features)
        return of_slots + self.reading_names

    @property
    def reading_names(self) -> tuple[str, ...]:
        """The entries that describe the whole frame. They follow the slots."""
        return tuple(name for feature in self.frame_features for name in entries_of(feature))

    @property
    def scenery(self) -> bool:
        """Whether `scenery` is among the features."""
        return SCENERY in self.frame_features

    @property
    def has_appearance(self) -> bool:
        """Whether a slot has features that are read from the pixels in its box."""
        return not set(APPEARANCE).isdisjoint(self.features)

    @property
    def slot_entries(self) -> int:
        """How many of the vector's entries belong to slots. They come first."""
        return sum(kind.capacity for kind in self.classes) * len(self.features)

    @property
    def chosen_features(self) -> tuple[str, ...]:
        """The `features=` that give this layout: those of each slot, and then those of the whole frame."""
        return self.features + self.frame_features

    @property
    def motion_unit(self) -> float:
        """Pixels per step that make `dx` or `dy` equal 1."""
        return MOTION_UNIT * frame_scale(self.frame_size)

    def with_features(self, features: Sequence[str] | None) -> SlotSchema:
        """The same slots with other features.

        Args:
            features: The new entries of each slot, or None to keep these.
        """
        return self if features is None else SlotSchema(self.classes, self.frame_size, features, self.slot_order)

    def with_classes(self, classes: Mapping[str, int] | Iterable[ObjectClass]) -> SlotSchema:
        """Other classes, with all else as it is."""
        return SlotSchema(classes, self.frame_size, self.chosen_features, self.slot_order)

    def with_slot_order(self, slot_order: SlotOrder | None) -> SlotSchema:
        """The same slots, filled in another order. None keeps this one."""
        if slot_order is None:
            return self
        return SlotSchema(self.classes, self.frame_size, self.chosen_features, slot_order)

    def encoding(self) -> np.ndarray:
        """(features, 4) rows of `scale, shift, low, high`: an entry is `pixels * scale + shift`, clipped."""
        height, width = self.frame_size
        rows = {
            "present": (1, 0, 0, 1),
            "x": (2 / width, -1, -1, 1),
            "y": (2 / height, -1, -1, 1),
            **dict.fromkeys(("dx", "dy"), (1 / self.motion_unit, 0, -_FASTEST, _FASTEST)),
            "w": (1 / width, 0, 0, 1),
            "h": (1 / height, 0, 0, 1),
            **dict.fromkeys(LOOKS[:3], (1, 0, 0, 1)),
            **dict.fromkeys(("lean", "facing"), (1, 0, -1, 1)),
            "state": (1, 0, 0, STATES - 1),
            "angle": (1, 0, -np.pi, np.pi),
            "spin": (1, 0, -FASTEST_SPIN, FASTEST_SPIN),
        }
        return np.array([rows[feature] for feature in self.features], dtype=np.float32)

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and the highest vector."""
        readings = [(-_FASTEST, _FASTEST) if name in CAMERA_NAMES else (0, 1) for name in self.reading_names]
        of_slots = np.tile(self.encoding()[:, 2:], (len(self.slot_names), 1))
        low, high = np.vstack([of_slots, np.array(readings, np.float32).reshape(-1, 2)]).T.copy()
        return low, high

    def differences(self, other: SlotSchema, *, names: bool = True, slot_order: bool = True) -> list[str]:
        """In words, each way in which `other` differs from this schema.

        Args:
            other: The schema that was found where this one was expected.
            names: Whether the classes' names count. Their places, capacities, holds and roles always do.
            slot_order: Whether the order within a class counts, which some networks ignore.

        Example:
            >>> SlotSchema({"Ball": 1}).differences(SlotSchema({"Puck": 1}), names=False)
            []
        """
        mine, theirs = self._summary(), other._summary()
        same = {aspect for aspect in mine if mine[aspect] == theirs[aspect]}
        if not names and self._unnamed_classes() == other._unnamed_classes():
            same.add("classes")
        if not slot_order or "classes" not in same:
            same.add("slot_order")
        return [f"{aspect}: expected {mine[aspect]}, got {theirs[aspect]}" for aspect in mine if aspect not in same]

    def _unnamed_classes(self) -> list[tuple[int, int, Role | None]]:
        return [(kind.capacity, kind.hold, kind.role) for kind in self.classes]

    def _summary(self) -> dict[str, Any]:
        return {
            "classes": [_describe(kind) for kind in self.classes],
            "frame size": self.frame_size,
            "features": self.chosen_features,
            "slot_order": self.slot_order,
        }

    def to_dict(self) -> dict[str, Any]:
        """The schema as JSON values, for `from_dict`."""
        return {
            "classes": [asdict(kind) for kind in self.classes],
            "frame_size": list(self.frame_size),
            "features": list(self.chosen_features),
            "slot_order": self.slot_order,
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> SlotSchema:
        """Read a stored schema.

        Args:
            fields: What `to_dict` gave. Where that states no order, slots were filled by arrival.
        """
        classes = [ObjectClass(**kind) for kind in fields["classes"]]
        return cls(classes, fields["frame_size"], fields["features"], fields.get("slot_order", "arrival"))


def _describe(kind: ObjectClass) -> str:
    notes = [f"hold {kind.hold}"] * bool(kind.hold) + [f"role {kind.role}"] * (kind.role != suggest_role(kind.name))
    return f"{kind.name} x{kind.capacity}" + (f" ({', '.join(notes)})" if notes else "")
