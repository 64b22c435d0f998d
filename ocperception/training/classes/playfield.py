"""Finds a game's playfield without labels: the whole frame, but for the rows that are shown to hold a display."""

import numpy as np

from ocperception.core.boxes import centers, sizes
from ocperception.data.dataset import STACK, Stacks
from ocperception.motion.blobs import pack
from ocperception.training.classes.sightings import Sightings

_MAX_DISPLAY_SHARE = 0.3
"""Of the frame's height, at its top and at its bottom."""
_MIN_SHOWN = 0.5
"""The share of the time in which a display shows something that stands still."""
_MIN_SHAPES = 3
"""A brick has one shape, and a door two."""
_MIN_SIGHTINGS = 4
"""Of an appearance in one place. Fewer are the detector's own slips."""
_MOST_USUAL = 0.97
"""Of the time. What nearly always has one shape is a thing that is now and then hit."""
_TRAVELS = 9
"""Places. At fewer, a display may seem to travel, as when a number grows by a digit."""
_UNCHANGED = 0.98
"""The cosine between a travelling object's encodings."""
_LIVES_SHOWN = 0.2
"""The share of the time in which a spare life shows beside the player."""
_STRAY_MOVES = 0.01
"""The share of the player's moves that may seem to be among its spare lives."""


def find_playfield(sightings: Sightings, stacks: Stacks) -> tuple[int, int, int, int]:
    """The frame without its rows from a score or a gauge outwards, unless something travels in those rows.

    That nothing has moved in some rows is no reason to cut them, since better play goes further.
    """
    height, width = stacks.frame_size
    rows, later = sightings.linked_rows(2)  # One phase of a flicker.
    displays, travellers = _displays(sightings, stacks, rows, later), _travellers(sightings, rows, later)
    return _without_rows((0, 0, width, height), displays, travellers, _TRAVELS, height)


def without_spare_lives(
    playfield: tuple[int, int, int, int], players: Sightings, height: int
) -> tuple[int, int, int, int]:
    """`playfield` without the rows from the player's icons outwards, since one of those would keep its only slot."""
    places, counts = np.unique(
        players.boxes[np.bincount(players.frames)[players.frames] > 1], axis=0, return_counts=True
    )
    before, after = (players.boxes[own] for own in players.linked_rows(2))
    lives, moves = places[counts >= _LIVES_SHOWN * players.frame_count], before[(before != after).any(axis=1)]
    return _without_rows(playfield, lives, moves, _STRAY_MOVES * len(moves), height)


def _without_rows(
    playfield: tuple[int, int, int, int], displays: np.ndarray, moves: np.ndarray, too_many: float, height: int
) -> tuple[int, int, int, int]:
    """Cuts from each of `displays` to the near edge of the frame, unless `too_many` of `moves` reach those rows."""
    (left, top, right, bottom), margin = playfield, _MAX_DISPLAY_SHARE * height
    above = [edge for edge in displays[:, 3] if edge <= margin and (moves[:, 1] < edge).sum() < too_many]
    below = [edge for edge in displays[:, 1] if edge >= height - margin and (moves[:, 3] > edge).sum() < too_many]
    return left, int(max([top, *above])), right, int(min([bottom, *below]))


def _travellers(sightings: Sightings, rows: np.ndarray, later: np.ndarray) -> np.ndarray:
    """The distinct boxes whose object shifts without changing. A digit changes its shape, and a gauge its size."""
    before, after = sightings.boxes[rows], sightings.boxes[later]
    shifted = (sizes(before) == sizes(after)).all(axis=1) & (before != after).any(axis=1)
    first, second = (sightings.encodings[sightings.appearances[own[shifted]]] for own in (rows, later))
    return np.unique(before[shifted][(first * second).sum(axis=1) >= _UNCHANGED], axis=0)


def _displays(sightings: Sightings, stacks: Stacks, rows: np.ndarray, later: np.ndarray) -> np.ndarray:
    """The boxes in which several shapes take turns, each of which stays for a while, as a score's digits do."""
    sights = np.column_stack([sightings.boxes, sightings.appearances])
    still = rows[(sights[rows] == sights[later]).all(axis=1)]
    _, firsts, counts = np.unique(sights[still], axis=0, return_index=True, return_counts=True)
    still, counts = still[firsts[counts >= _MIN_SIGHTINGS]], counts[counts >= _MIN_SIGHTINGS]
    boxes, displays, shapes = sightings.boxes[still], [], dict[int, bytes]()
    for center in np.unique(centers(boxes), axis=0):
        there = np.flatnonzero(((boxes[:, :2] <= center) & (center < boxes[:, 2:])).all(axis=1))
        shown = counts[there].sum() / (sightings.frame_count / 2)  # Half of a stack's frames have a link.
        if shown >= _MIN_SHOWN and len(there) >= _MIN_SHAPES:
            commonest = there[np.argsort(-counts[there], kind="stable")[: 2 * _MIN_SHAPES]].tolist()
            shapes |= {
                own: _shape(stacks, sightings.frames[still[own]], boxes[own]) for own in commonest if own not in shapes
            }
            shares = np.bincount(
                np.unique([shapes[own].hex() for own in commonest], return_inverse=True)[1], counts[commonest]
            )
            if len(shares) >= _MIN_SHAPES and shares.max() < _MOST_USUAL * shares.sum():
                displays.append(boxes[commonest[0]])
    return np.reshape(displays, (-1, 4))


def _shape(stacks: Stacks, frame: int, box: np.ndarray) -> bytes:
    """Where the colour changes along each row of a box. It is the same in any palette, as a floor tile's is."""
    x0, y0, x1, y1 = box.clip(0).astype(int)
    return np.diff(pack(stacks[int(frame) // STACK][frame % STACK])[y0:y1, x0:x1]).astype(bool).tobytes()
