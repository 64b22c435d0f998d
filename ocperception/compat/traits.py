"""What a layout's rules may ask about a tracked object."""

from collections.abc import Collection, Sequence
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
SHAPE = ("mass_x", "mass_y", "tilt")
TRAITS = (*BOX, *COURSE, *LOOKS, *RANKS, *SHAPE)
_COLUMNS = {name: column for column, name in enumerate(TRAITS)}
HEADING = _COLUMNS["heading"]
_NO_SHAPE = [0] * len(SHAPE)

Traits = list[int]
"""One object's, in the order of `TRAITS`. Looks and shape are in hundredths."""
Tree = Any
"""A leaf, or `[trait, limit, tree up to the limit, tree above it]`."""


def decide(tree: Tree, traits: Traits) -> Any:
    while isinstance(tree, list):
        tree = tree[2] if traits[_COLUMNS[tree[0]]] <= tree[1] else tree[3]
    return tree


class Describer:
    """Follows one episode. `joined` classes have their rows of touching boxes made one, and `shaped` get a shape."""

    def __init__(self, joined: Collection[str] = (), shaped: Collection[str] = ()) -> None:
        self._joined, self._shaped = joined, shaped
        self._headings: dict[int, int] = {}

    def __call__(
        self, found: Detections, looks: np.ndarray, frames: Sequence[np.ndarray]
    ) -> dict[str, dict[int, Traits]]:
        """By class and track id. `looks` has the columns of `LOOKS`."""
        corners = np.rint(found.boxes)
        sizes, headings = np.maximum(corners[:, 2:] - corners[:, :2], 1), np.sign(np.trunc(found.motion[:, :1]))
        rows = np.hstack([corners[:, :2], sizes, np.rint(found.motion), headings, np.rint(100 * looks)]).astype(int)
        classes: dict[str, dict[int, Traits]] = {}
        before, self._headings = self._headings, {}
        for name, track, row in zip(found.labels.tolist(), found.track_ids.tolist(), rows.tolist(), strict=True):
            self._headings[track] = row[HEADING] = row[HEADING] or before.get(
                track, 1 if row[0] < SCREEN_WIDTH / 2 else -1
            )
            classes.setdefault(name, {})[track] = row
        for name, things in classes.items():
            if name in self._joined:
                _join_runs(things)
            downwards, count = sorted(things.values(), key=lambda row: (row[1], row[0])), len(things)
            for rank, row in enumerate(downwards):
                row += rank, count - 1 - rank
            for rank, row in enumerate(sorted(downwards, key=lambda row: row[0])):
                row += rank, count, *(_shape(frames, row) if name in self._shaped else _NO_SHAPE)
        return classes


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
