"""What a layout's rules may ask about a tracked object."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from ocperception.compat.game_objects import silhouette
from ocperception.core.detections import Detections
from ocperception.core.schema import LOOKS
from ocperception.games.readers import SCREEN_WIDTH

BOX = ("x", "y", "w", "h")
COURSE = ("dx", "dy", "heading")
"""`heading` is the sign of the last `dx` that was not 0. At first it points to the middle of the screen."""
RANKS = ("from_top", "from_bottom", "from_left", "count")
"""Among the objects of its class."""
CROWD = ("class_x", "class_y")
"""The mean place of its class, which tells one arrangement from another."""
SHAPE = ("mass_x", "mass_y", "tilt")
AGES = ("age", "class_age")
"""Steps for which the object has been in view, and any of its class."""
SOURCE = ("source_heading", "from_source")
"""Of the object that was most nearly in line when it appeared, as a gun is with its shot. The second is along x."""
TRAITS = (*BOX, *COURSE, *LOOKS, "right", "bottom", *AGES, *SOURCE, *RANKS, *CROWD, *SHAPE)
LOST = (
    *BOX,
    "dx",
    "dy",
    "course_x",
    "course_y",
    "player_x",
    "player_y",
    "slot",
    "missed",
    "replaced",
    "peers",
    "alone",
)
"""Those of an object that is out of view, which `Memory` describes."""
COLUMNS = {name: column for names in (TRAITS, LOST) for column, name in enumerate(names)}
HEADING = COLUMNS["heading"]
OLDEST = 16
"""Counts of steps stop here, so that no rule can learn a game's script by the clock."""
_NO_SHAPE = [0] * len(SHAPE)

Traits = list[int]
"""One object's, in the order of `TRAITS` or `LOST`. Looks and shape are in hundredths."""
Tree = Any
"""A leaf, or `[trait, limit, tree up to the limit, tree above it]`."""


def decide(tree: Tree, traits: Traits) -> Any:
    while isinstance(tree, list):
        tree = tree[2] if traits[COLUMNS[tree[0]]] <= tree[1] else tree[3]
    return tree


def locate(trees: Sequence[Tree], traits: Traits) -> tuple[int, int]:
    """An x and a y. A leaf is a shift from the object's own, or `{origin: shift}` from a trait or the "screen"."""
    place = traits[:2]
    for axis, tree in enumerate(trees):
        if isinstance(shift := decide(tree, traits), dict):
            [(origin, shift)] = shift.items()
            place[axis] = 0 if origin == "screen" else traits[COLUMNS[origin]]
        place[axis] += shift
    return place[0], place[1]


class Describer:
    """Follows one episode. `joined` classes have their rows of touching boxes made one, and `shaped` get a shape."""

    def __init__(self, joined: Collection[str] = (), shaped: Collection[str] = ()) -> None:
        self._joined, self._shaped = joined, shaped
        self._tracks: dict[int, tuple[int, int]] = {}
        """Each one's heading and age."""
        self._class_ages: dict[str, int] = {}
        self._sources: dict[int, tuple[int, int]] = {}
        """By track: its source's heading and x."""

    def __call__(
        self, found: Detections, looks: np.ndarray, frames: Sequence[np.ndarray]
    ) -> dict[str, dict[int, Traits]]:
        """By class and track id. `looks` has the columns of `LOOKS`."""
        corners = np.rint(found.boxes)
        sizes, headings = np.maximum(corners[:, 2:] - corners[:, :2], 1), np.sign(np.trunc(found.motion[:, :1]))
        rows = np.hstack([corners[:, :2], sizes, np.rint(found.motion), headings, np.rint(100 * looks)]).astype(int)
        classes: dict[str, dict[int, Traits]] = {}
        before, self._tracks = self._tracks, {}
        for name, track, row in zip(found.labels.tolist(), found.track_ids.tolist(), rows.tolist(), strict=True):
            heading, age = before.get(track, (1 if row[0] < SCREEN_WIDTH / 2 else -1, -1))
            row[HEADING] = row[HEADING] or heading
            self._tracks[track] = row[HEADING], min(age + 1, OLDEST)
            classes.setdefault(name, {})[track] = row
        self._class_ages = {name: min(self._class_ages.get(name, -1) + 1, OLDEST) for name in classes}
        self._sources = {
            track: self._sources.get(track) or _source(row, (own for other, own in classes.items() if other != name))
            for name, things in classes.items()
            for track, row in things.items()
        }
        for name, things in classes.items():
            if name in self._joined:
                _join_runs(things)
            for track, row in things.items():
                (heading, x), ages = self._sources[track], (self._tracks[track][1], self._class_ages[name])
                row += row[0] + row[2], row[1] + row[3], *ages, heading, row[0] - x
            downwards, count = sorted(things.values(), key=lambda row: (row[1], row[0])), len(things)
            for rank, row in enumerate(downwards):
                row += rank, count - 1 - rank
            crowd = [sum(row[axis] for row in downwards) // count for axis in (0, 1)]
            for rank, row in enumerate(sorted(downwards, key=lambda row: row[0])):
                row += rank, count, *crowd, *(_shape(frames, row) if name in self._shaped else _NO_SHAPE)
        return classes


def _source(row: Traits, classes: Iterable[dict[int, Traits]]) -> tuple[int, int]:
    def off_line(other: Traits) -> int:
        return min(abs(2 * (other[axis] - row[axis]) + other[axis + 2] - row[axis + 2]) for axis in (0, 1))

    source = min((other for things in classes for other in things.values()), key=off_line, default=row)
    return source[HEADING], source[0]


def _join_runs(things: dict[int, Traits], gap: int = 2) -> None:
    runs: list[Traits] = []
    for track, row in sorted(things.items(), key=lambda entry: entry[1][0]):
        if run := next((run for run in runs if abs(run[1] - row[1]) <= gap >= row[0] - run[0] - run[2]), None):
            run[2] = max(run[2], row[0] + row[2] - run[0])
            del things[track]
        else:
            runs.append(row)


def _shape(frames: Sequence[np.ndarray], row: Traits) -> list[int]:
    """Where a sprite's weight lies in its outline, and along which diagonal. They tell which way it points."""
    places = np.nonzero(silhouette(frames, (row[0], row[1], row[2], row[3])))
    if not len(places[0]):
        return _NO_SHAPE
    ys, xs = ((own - (own.min() + own.max()) / 2) / (np.ptp(own) + 1) * 2 for own in places)
    return [round(100 * own.mean()) for own in (xs, ys, xs * ys)]
