"""What the sightings say about a game without labels: its flicker, and the slots that it needs."""

import string
from dataclasses import replace

import numpy as np

from ocperception.core.schema import MAX_SLOTS, ObjectClass, SlotSchema
from ocperception.data.dataset import STACK
from ocperception.training.classes.player import PLAYER
from ocperception.training.classes.sightings import Sightings

_MIN_FLICKER = 0.2
_MIN_FLICKERS = 20
_MIN_FRAMES = 3
"""A count that fewer frames reach is a slip of the detector."""
_SMALL_CLASS = 16
_SPARE = 1.25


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
