"""What the sightings say about a game without labels: its playfield, its flicker, and the slots that it needs."""

import string
from dataclasses import replace

import numpy as np

from ocperception.core.boxes import centers, sizes
from ocperception.core.schema import MAX_SLOTS, ObjectClass, SlotSchema
from ocperception.data.dataset import STACK
from ocperception.training.classes.player import PLAYER
from ocperception.training.classes.sightings import Sightings

_SAME_APPEARANCE_COSINE = 0.98
_STRAYS = 8
"""Places at which the HUD may seem to travel, through the detector's own slips."""
_MIN_FLICKER = 0.2
_MIN_FLICKERS = 20
_MIN_FRAMES = 3
"""A count that fewer frames reach is a slip of the detector."""
_MAX_HUD_SHARE = 0.3
"""Of the height."""
_MIN_HUD_SIGHTINGS = 0.02
"""A frame."""
_SMALL_CLASS = 16
_SPARE = 1.25


def find_playfield(sightings: Sightings, frame_size: tuple[int, int]) -> tuple[int, int, int, int]:
    """The frame without the bands, at its top and bottom, in which things change but nothing travels.

    The cut follows the HUD's edge, not the furthest traveller, since better play may go further. The sides are left
    alone: paddles and bats move little and stay there.
    """
    height, width = frame_size
    moving = np.unique(sightings.boxes[_travelling(sightings)], axis=0)
    if len(moving) < 4 * _STRAYS:
        return 0, 0, width, height
    moving = moving[np.argsort(centers(moving)[:, 1], kind="stable")[_STRAYS:-_STRAYS]]
    above = sightings.boxes[sightings.boxes[:, 3] <= min(moving[:, 1].min() - 1, _MAX_HUD_SHARE * height)]
    below = sightings.boxes[sightings.boxes[:, 1] >= max(moving[:, 3].max() + 1, (1 - _MAX_HUD_SHARE) * height)]
    least = _MIN_HUD_SIGHTINGS * sightings.frame_count
    top = np.percentile(above[:, 3], 99) if len(above) >= least else 0
    bottom = np.percentile(below[:, 1], 1) if len(below) >= least else height
    return 0, int(np.clip(top, 0, height)), width, int(np.clip(bottom, 0, height))


def _travelling(sightings: Sightings) -> np.ndarray:
    """The rows whose object shifts without changing. A digit changes its appearance, and a gauge its size."""
    rows, later = sightings.links(2)
    rows, later = rows[later >= 0], later[later >= 0]
    before, after = sightings.boxes[rows], sightings.boxes[later]
    shifted = (sizes(before) == sizes(after)).all(axis=1) & (before != after).any(axis=1)
    rows, later = rows[shifted], later[shifted]
    cosines = (
        sightings.encodings[sightings.appearances[rows]] * sightings.encodings[sightings.appearances[later]]
    ).sum(axis=1)
    far = np.abs(sightings.boxes[rows] - sightings.boxes[later]).max(axis=1) > 1
    return rows[
        (sightings.appearances[rows] == sightings.appearances[later]) | (far & (cosines >= _SAME_APPEARANCE_COSINE))
    ]


def flickering(sightings: Sightings, kinds: np.ndarray) -> np.ndarray:
    """For each class of the appearances' `kinds`, whether its objects often miss one frame and are back in the next."""
    (next_rows, following), (rows, later) = sightings.links(1), sightings.links(2)
    own = kinds[sightings.appearances[rows]]
    returning = (later >= 0) & (own >= 0)
    skipped = following[next_rows.searchsorted(rows)] < 0
    skips, totals = (np.bincount(own[chosen], minlength=kinds.max() + 1) for chosen in (returning & skipped, returning))
    return skips >= np.maximum(_MIN_FLICKERS, _MIN_FLICKER * totals)


def size_slots(sightings: Sightings, kinds: np.ndarray, has_player: bool = False) -> list[ObjectClass]:
    """Room for the most objects of each class that lasted through a stack; two frames count as one if it flickers."""
    classes, names = [], [PLAYER] * has_player + [f"Object{letter}" for letter in string.ascii_uppercase]
    for kind, flickers in enumerate(flickering(sightings, kinds).tolist()):
        most = _most_objects(sightings, kinds == kind, flickers)
        classes.append((names[kind], int(most), int(flickers)))
    share = min(1.0, (MAX_SLOTS - len(classes)) / sum(most for _, most, _ in classes))
    return [ObjectClass(name, max(1, int(most * share)), hold) for name, most, hold in classes]


def trim_slots(schema: SlotSchema, sightings: Sightings, kinds: np.ndarray, flickers: bool) -> SlotSchema:
    """Cut a decoder's large classes down to what play shows, with some to spare. Small ones keep its slots."""
    needs = (round(_SPARE * _most_objects(sightings, kinds == kind, flickers)) for kind in range(len(schema.classes)))
    classes = [
        replace(own, capacity=min(own.capacity, max(need, _SMALL_CLASS)))
        for own, need in zip(schema.classes, needs, strict=True)
    ]
    return schema.with_classes(classes)


def _most_objects(sightings: Sightings, appearances: np.ndarray, flickers: bool) -> int:
    frames = sightings.frames[appearances[sightings.appearances]]
    counts = np.bincount(frames, minlength=sightings.frames.max() // STACK * STACK + STACK).reshape(-1, STACK)
    lasting = np.sort((counts[:, ::2] + counts[:, 1::2] if flickers else counts).min(axis=1))
    return max(1, int(lasting[-min(_MIN_FRAMES, len(lasting))]))
