"""Objects with the attributes of OCAtari's, in its units: whole pixels, from the top-left corner."""

import enum
import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

Box = tuple[int, int, int, int]
"""`x, y, w, h`"""


class Sighting(NamedTuple):
    """What a slot holds in one step."""

    category: str
    box: Box
    attributes: Mapping[str, Any]
    identity: int


class Orientation(enum.Enum):
    """The compass points of OCAtari's `Orientation`, to whose members these are equal.

    Example:
        >>> Orientation.E.value, Orientation.W.value
        (4, 12)
    """

    N, NNE, NE, ENE, E, ESE, SE, SSE, S, SSW, SW, WSW, W, WNW, NW, NNW = range(16)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, enum.Enum) and type(other).__name__ == "Orientation" and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)


class GameObject:
    """An object of the drop-in. It is updated in place, so a script may keep it, and is false while out of view.

    Example:
        >>> from ocperception.compat import OCAtari
        >>> env = OCAtari("ALE/Boxing-v5")
        >>> _ = env.reset(seed=0)
        >>> isinstance(env.objects[0], GameObject), env.objects[0].category
        (True, 'Player')
    """

    hud = False
    orientation: Orientation | int | None = None
    _ns_meaning: Sequence[str] = ("POSITION",)

    def __init__(self) -> None:
        self.xy = self.prev_xy = self.wh = (0, 0)
        self.visible = False
        self._frames: Sequence[np.ndarray] = ()
        self._identity: int | None = None

    def _see(self, seen: Sighting, frames: Sequence[np.ndarray]) -> None:
        is_new = not self.visible or seen.identity != self._identity
        self.prev_xy = seen.box[:2] if is_new else self.xy
        self.xy, self.wh, self.visible = seen.box[:2], seen.box[2:], True
        self._frames, self._identity = frames, seen.identity
        if (orientation := seen.attributes.get("orientation")) is not None:
            self.orientation = Orientation[orientation] if isinstance(orientation, str) else orientation
        if (value := seen.attributes.get("value")) is not None:
            self.prev_value = value if is_new else vars(self).get("value", value)
            self.value, self.value_diff = value, value - self.prev_value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise AttributeError(
            f"{self.category}.{name} is misspelt or cannot be known from pixels, which give an object's class, box, "
            "motion, colour, orientation and value. For what only the RAM holds, use the ocatari package or get_ram()."
        )

    def __bool__(self) -> bool:
        return self.visible

    def __repr__(self) -> str:
        return f"{self.category} at {self.xy}, {self.wh}" if self else "NaO"

    def __reduce__(self) -> tuple[Any, ...]:
        return new_object, (self.category,), vars(self)

    @property
    def category(self) -> str:
        return type(self).__name__

    @property
    def _nsrepr(self) -> list[Any]:
        if "WIDTH" in self._ns_meaning:
            return [self.w]
        return [*self.xy, self.orientation or 0] if "ORIENTATION" in self._ns_meaning else [*self.xy]

    _xy = property(lambda self: self.xy)
    x = property(lambda self: self.xy[0])
    y = property(lambda self: self.xy[1])
    w = property(lambda self: self.wh[0])
    h = property(lambda self: self.wh[1])
    xywh = property(lambda self: (*self.xy, *self.wh))
    center = property(lambda self: (self.x + self.w / 2, self.y + self.h / 2))
    prev_x = property(lambda self: self.prev_xy[0])
    prev_y = property(lambda self: self.prev_xy[1])
    dx = property(lambda self: self.x - self.prev_x)
    dy = property(lambda self: self.y - self.prev_y)
    h_coords = property(lambda self: [self.xy, self.prev_xy])

    @property
    def rgb(self) -> tuple[int, ...]:
        """The colour that most sets its box apart from the surroundings, in the frame that shows it best."""
        if not self:
            return 0, 0, 0
        return tuple(max(_own_color(frame, self.xywh) for frame in self._frames)[1].to_bytes(3))

    def is_on_top(self, other: "GameObject") -> bool:
        return 0 <= self.x - other.x <= other.w and 0 <= self.y - other.y <= other.h

    def manathan_distance(self, other: "GameObject") -> float:  # OCAtari's spelling.
        return sum(abs(own - theirs) for own, theirs in zip(self.center, other.center, strict=True))

    def closest_object(self, others: Sequence["GameObject"]) -> "tuple[int, GameObject] | None":
        return min(enumerate(others), key=lambda entry: self.manathan_distance(entry[1]), default=None)

    def iou(self, other: "GameObject") -> float:
        width = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        height = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        shared = max(width, 0) * max(height, 0)
        return shared and shared / (self.w * self.h + other.w * other.h - shared)


class NoObject(GameObject):
    """What an empty slot holds, but for the player's.

    Args:
        nslen: Its zeros in the state.

    Example:
        >>> bool(NoObject()), NoObject().xy
        (False, (0, 0))
    """

    def __init__(self, nslen: int = 2) -> None:
        super().__init__()
        self.nslen = nslen

    @property
    def _nsrepr(self) -> list[Any]:
        return [0] * self.nslen

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NoObject)


@functools.cache
def _class_named(category: str) -> type[GameObject]:
    return NoObject if category == NoObject.__name__ else type(category, (GameObject,), {})


def new_object(category: str) -> GameObject:
    """Its type bears the name, since scripts also ask for `type(thing).__name__`."""
    return _class_named(category)()


def packed(pixels: np.ndarray) -> np.ndarray:
    """Colours as 0xRRGGBB."""
    return pixels @ np.array([1 << 16, 1 << 8, 1], np.int32)


def silhouette(frames: Sequence[np.ndarray], box: Box) -> np.ndarray:
    """The pixels in and around a box that have its own colour, in the frame that shows it best."""
    (_, color), frame = max(((_own_color(frame, box), frame) for frame in frames), key=lambda entry: entry[0])
    return _patch(frame, box, 1) == color


def _patch(frame: np.ndarray, box: Box, margin: int) -> np.ndarray:
    x, y, w, h = box
    left, top, right, bottom = (max(edge, 0) for edge in (x - margin, y - margin, x + w + margin, y + h + margin))
    return packed(frame[top:bottom, left:right])


def _own_color(frame: np.ndarray, box: Box, margin: int = 2) -> tuple[float, int]:
    """By how many pixels a colour exceeds its share of the margin, and that colour as 0xRRGGBB."""
    inside, whole = _patch(frame, box, 0).ravel(), _patch(frame, box, margin).ravel()
    colors, counts = np.unique(inside, return_counts=True)
    around = ((whole == colors[:, None]).sum(axis=1) - counts) / max(len(whole) - len(inside), 1)
    excess = counts - around * len(inside)
    return max(zip(excess.tolist(), colors.tolist(), strict=True), default=(0.0, 0))
