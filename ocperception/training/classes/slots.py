"""The slots that a game's classes need, from the sightings alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ocperception.core.schema import MAX_SLOTS, ObjectClass, SlotSchema
from ocperception.data.dataset import STACK
from ocperception.kernels.compiling import kernel
from ocperception.perception.bundle.joining import join_parts
from ocperception.perception.tables import ENCODING
from ocperception.training.classes.player import PLAYER
from ocperception.training.classes.sightings import Sightings

_RARE_CROWD = 0.01
"""The share of a class's stacks in which the detector's slips may have added to its count."""
_SMALL_CLASS = 16
_SPARE = 1.25
_ROOM = MAX_SLOTS // 2
"""For the clusters. The rest is for the classes that RAM names."""


def size_slots(
    sightings: Sightings, kinds: np.ndarray, names: Sequence[str], in_parts: np.ndarray, flickers: bool = True
) -> list[ObjectClass]:
    """Room for the most objects of a class that last through a stack, or if it `flickers`, show in it at all."""
    firsts = _first_sightings(sightings) if flickers else None
    needs = [
        1
        if name == PLAYER
        else _most_objects(sightings, (kinds == kind)[sightings.appearances], firsts, in_parts[kind])
        for kind, name in enumerate(names)
    ]
    most = next(limit for limit in range(max(needs), 0, -1) if np.minimum(needs, limit).sum() <= _ROOM)
    return [ObjectClass(name, min(need, most)) for name, need in zip(names, needs, strict=True)]


def trim_slots(schema: SlotSchema, sightings: Sightings, kinds: np.ndarray) -> SlotSchema:
    """Cut a decoder's large classes down to what play shows, with some to spare. Small ones keep its slots."""
    needs = size_slots(sightings, kinds, schema.class_names, np.zeros(len(schema.classes), bool))
    return schema.with_classes(
        replace(own, capacity=min(own.capacity, max(round(_SPARE * need.capacity), _SMALL_CLASS)))
        for own, need in zip(schema.classes, needs, strict=True)
    )


def _first_sightings(sightings: Sightings) -> np.ndarray:
    """For each row, whether no earlier frame of its stack shows its object."""
    firsts = np.ones(len(sightings.frames), bool)
    for gap in range(1, STACK):
        firsts[sightings.linked_rows(gap)[1]] = False
    return firsts


def _most_objects(sightings: Sightings, rows: np.ndarray, firsts: np.ndarray | None, in_parts: bool) -> int:
    if in_parts:
        frames = np.split(sightings.boxes[rows], np.flatnonzero(np.diff(sightings.frames[rows])) + 1)
        counts = np.array([_count_wholes(boxes) for boxes in frames[:: len(frames) // 500 + 1]])
    elif firsts is None:
        frames_seen = np.bincount(sightings.frames[rows], minlength=(sightings.frames.max() // STACK + 1) * STACK)
        counts = (counts := frames_seen.reshape(-1, STACK).min(axis=1))[counts > 0]
    else:
        counts = np.unique(sightings.frames[rows & firsts] // STACK, return_counts=True)[1]
    return max(1, int(np.quantile(counts, 1 - _RARE_CROWD, method="higher"))) if len(counts) else 1


@kernel
def _count_wholes(boxes: np.ndarray) -> int:
    rows = np.zeros((len(boxes), ENCODING), np.float32)
    rows[:, :4] = boxes
    return join_parts(rows, len(rows), np.ones(len(rows), np.int64), np.zeros(len(rows), np.int64), 1.0)
