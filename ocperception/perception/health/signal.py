"""Tells, without labels, when an env's frames have stopped matching a bundle."""

import numpy as np

from ocperception.kernels.block import Block, ByteRows, Doubles, IntRows, Ints
from ocperception.kernels.colors import color_at
from ocperception.kernels.compiling import subkernel
from ocperception.perception.health.calibration import Calibration
from ocperception.perception.health.motion import edge_map, missing_share
from ocperception.perception.tables import KIND

LOW = 0.5
ANYTHING = "known object"
"""What every bundle should find, whatever its constant classes are."""
_MEMORY = 16
"""Steps over which shares are averaged. Like the other spans, it is for the bundle's own frame skip."""
_GRACE, _FADE = 50, 60
"""A constant class may be away for `_GRACE` steps, as between two lives. Health then falls to 0 within `_FADE` more."""
_FORGIVEN = 0.8
"""What a sighting leaves of a class's time away."""
_COLOR_EVERY = 8
"""Steps between two checks of colours. A class that has been away is checked whenever it seems to be back."""
MOTION_EVERY = 16
"""Steps between two checks of what moves, each of which takes the frames of two steps."""
_MOTION_RATE = 0.2
_MOTION_DOUBT = 1.25
"""If nothing that moves is accounted for."""
_OWN, _FOREIGN, _BGR = range(3)
_PALETTE_SIGNS = {_FOREIGN: "they have none of the game's colours", _BGR: "their colours are in BGR order"}
_ANY_FAMILIAR = 1 << 62
"""A bit that no watched class has. Familiar things that are no objects count too: a screen may long be empty."""
PATIENCE = 100
"""Steps of low health before a warning."""


class Health(Block):
    """One env's running signs. Each gives a doubt from 0 to 1, and the health is one minus the greatest."""

    strange_share: float
    most_objects: int
    scenery_motion: float
    pace: float
    """The length of a step, in steps at the bundle's frame skip."""
    watched: IntRows
    """For each thing that should be in view: the bits of `Classifier.sure` of which one should be set, its class in
    the schema, and the colour that it always wears, or -1."""
    palette: Ints

    steps: int
    off_color: int
    palette_verdict: int
    strange: float
    crowded: float
    off_palette: float
    edges: ByteRows
    missing: float
    away: Doubles
    low_steps: float
    has_warned: int
    strange_doubt: float
    away_doubt: float
    missing_doubt: float

    def __init__(
        self, limits: Calibration, watched: dict[str, tuple[int, int, int]], frame_size: tuple[int, int]
    ) -> None:
        super().__init__(
            strange_share=limits.strange_share,
            most_objects=limits.most_objects,
            scenery_motion=limits.scenery_motion,
            pace=1.0,
            edges=edge_map(frame_size),
            watched=list(watched.values()),
            palette=np.array(limits.palette, np.int64),
            away=np.zeros(len(watched)),
        )
        self.names = list(watched)

    def clear(self) -> None:
        """Forget the signs, but not how long they have been bad."""
        self.strange = self.missing = self.crowded = self.off_palette = self.away[:] = 0.0
        self.steps = self.off_color = self.palette_verdict = 0

    @property
    def has_failed(self) -> bool:
        return self.low_steps >= PATIENCE

    def sign(self) -> str:
        """The worst one, in words."""
        doubts = [self.strange_doubt, self.crowded, self.away_doubt, self.missing_doubt]
        missing = [name for name, steps in zip(self.names, self.away, strict=True) if steps > _GRACE]
        missing = missing[-1:] if ANYTHING in missing else missing
        signs = (
            f"{self.strange:.0%} of the things in view resemble no known class",
            f"it finds more than {self.most_objects} objects, which its training play never showed",
            f"it has long found no {' and no '.join(missing)} that looks right",
            f"{self.missing:.0%} of what moves on the screen is not in the vector",
        )
        return _PALETTE_SIGNS.get(self.palette_verdict, signs[doubts.index(max(doubts))])


@subkernel
def check_colors(health: Health, objects: np.ndarray, frames: np.ndarray) -> None:
    """A class that lacks the colour that it always wears counts as unseen."""
    health.steps += 1
    if len(health.palette) and (health.steps % _COLOR_EVERY == 1 or health.palette_verdict != _OWN):
        health.palette_verdict = _judge_palette(health.palette, frames[len(frames) - 1], health.palette_verdict)
    for sign in range(len(health.watched)):
        if health.steps % _COLOR_EVERY != 1 and health.away[sign] < _COLOR_EVERY:
            continue
        bits, kind, color = health.watched[sign, 0], health.watched[sign, 1], health.watched[sign, 2]
        for index in range(len(objects) if color >= 0 else 0):
            if objects[index, KIND] == kind:
                is_worn = _shows(frames, objects[index], color)
                health.off_color = health.off_color & ~bits if is_worn else health.off_color | bits
                break


@subkernel
def weigh_motion(health: Health) -> None:
    """Once the step's objects have accounted for their edges."""
    share = missing_share(health.edges)
    if share >= 0:
        health.missing += _MOTION_RATE * (share - health.missing)


@subkernel
def _judge_palette(palette: np.ndarray, frame: np.ndarray, before: int) -> int:
    """One known colour is enough, since new levels bring new ones. Greys read the same in BGR; black says nothing."""
    has_colors = has_grey = has_reversed = False
    for y in range(len(frame)):
        for x in range(frame.shape[1]):
            color = color_at(frame, y, x)
            if color and (x == 0 or color != color_at(frame, y, x - 1)):
                has_colors, backwards = True, (color & 0xFF) << 16 | color & 0xFF00 | color >> 16
                if color == backwards:
                    has_grey |= _has(palette, color)
                elif _has(palette, color):
                    return _OWN
                else:
                    has_reversed |= _has(palette, backwards)
    if has_reversed or (has_grey and before == _BGR):
        return _BGR
    return _FOREIGN if has_colors and not has_grey else _OWN


@subkernel
def _has(palette: np.ndarray, color: int) -> bool:
    count = 0
    for index in range(len(palette)):
        count += palette[index] == color
    return count > 0


@subkernel
def _shows(frames: np.ndarray, box: np.ndarray, color: int) -> bool:
    for frame in frames:
        for y in range(max(int(box[1]), 0), min(int(box[3]), len(frame))):
            for x in range(max(int(box[0]), 0), min(int(box[2]), frame.shape[1])):
                if color_at(frame, y, x) == color:
                    return True
    return False


@subkernel
def update_health(own: Health, things: int, strange: int, sure: int) -> float:
    """Take a step's counts, as `Classifier` has them."""
    pace, share, longest = own.pace, strange / max(things, 1), 0.0
    own.strange += (share - own.strange) * pace / _MEMORY
    own.crowded += ((things > own.most_objects) - own.crowded) * pace / _MEMORY
    own.off_palette += ((own.palette_verdict != _OWN) - own.off_palette) * pace / _MEMORY
    sure |= _ANY_FAMILIAR if things > strange else 0
    for sign in range(len(own.away)):
        is_seen = sure & ~own.off_color & own.watched[sign, 0]
        own.away[sign] = own.away[sign] * _FORGIVEN**pace if is_seen else min(own.away[sign] + pace, _GRACE + _FADE)
        longest = max(longest, own.away[sign])
    own.strange_doubt, own.away_doubt = LOW * own.strange / own.strange_share, (longest - _GRACE) / _FADE
    own.missing_doubt = _MOTION_DOUBT * (own.missing - own.scenery_motion) / max(1 - own.scenery_motion, 1e-3)
    doubt = max(max(own.strange_doubt, own.crowded), max(own.away_doubt, own.off_palette))
    health = max(0.0, 1 - max(doubt, own.missing_doubt))
    own.low_steps = own.low_steps + pace if health < LOW else max(0.0, own.low_steps - pace)
    return health
