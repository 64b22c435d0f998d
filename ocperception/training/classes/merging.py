"""Joins clusters that are one kind of object although they look unlike: other colours, and what is left of a thing."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from ocperception.core.boxes import centers
from ocperception.data.dataset import STACK, Stacks
from ocperception.motion.blobs import pack
from ocperception.training.classes.sightings import Sightings

_APPEARANCES = 8
_MIN_COLORS = 3
"""Two things of one shape are usually rivals."""
_MAX_MOVING_SHARE = 0.6
"""The boxes of ruins are unsteady."""
_MIN_INSIDE_SHARE = 0.7
_MIN_COVER = 0.02
"""The share of the frames in which a class must cover a place for it to be the class's own."""


def merge_clusters(sightings: Sightings, kinds: np.ndarray, stacks: Stacks, has_player: bool) -> np.ndarray:
    """`kinds`, with the classes that are left in their old order. The player, if it is class 0, stays as it is."""
    joins = _same_shape(sightings, kinds, stacks) | _remains(sightings, kinds, stacks.frame_size)
    if has_player:
        joins[0] = joins[:, 0] = False
    return np.where(kinds < 0, kinds, connected_components(joins, directed=False)[1][kinds])


def _same_shape(sightings: Sightings, kinds: np.ndarray, stacks: Stacks) -> np.ndarray:
    firsts, shapes = np.unique(sightings.appearances, return_index=True)[1], []
    for kind in range(kinds.max() + 1):
        own = np.flatnonzero(kinds == kind)
        rows = firsts[own[np.argsort(-sightings.counts[own], kind="stable")[:_APPEARANCES]]]
        shapes.append({_silhouette(stacks, sightings.frames[row], sightings.boxes[row]) for row in rows} - {None})
    shared = np.array([[bool(own & other) for other in shapes] for own in shapes])
    return shared & (shared.sum(axis=1, keepdims=True) >= _MIN_COLORS)


def _silhouette(stacks: Stacks, frame: int, box: np.ndarray) -> tuple[int, bytes] | None:
    """Equal for mirror images. A plain rectangle has none, since balls, shots and bars all are."""
    x0, y0, x1, y1 = (box + np.array([-1, -1, 1, 1])).clip(0).astype(int)
    patch = pack(stacks[int(frame) // STACK][frame % STACK])[y0:y1, x0:x1]
    if not patch.size:
        return None
    colors, counts = np.unique(np.hstack([patch[0], patch[-1], patch[:, 0], patch[:, -1]]), return_counts=True)
    drawn = patch != colors[counts.argmax()]
    drawn = drawn[drawn.any(axis=1)][:, drawn.any(axis=0)]
    return None if drawn.all() else (len(drawn), min(drawn.tobytes(), drawn[:, ::-1].tobytes()))


def _remains(sightings: Sightings, kinds: np.ndarray, frame_size: tuple[int, int]) -> np.ndarray:
    """A still cluster joins a commoner still one whose places it keeps to, as a shield's ruins do."""
    count, owners = kinds.max() + 1, kinds[sightings.appearances]
    rows, later = sightings.linked_rows(STACK - 1)
    shifted = (np.abs(centers(sightings.boxes[rows]) - centers(sightings.boxes[later])) > 0).any(axis=1)
    x, y = centers(sightings.boxes).astype(int).clip(0, np.array(frame_size[::-1]) - 1).T
    still = [kind for kind in range(count) if _share(shifted[owners[rows] == kind]) <= _MAX_MOVING_SHARE]
    joins = np.zeros((count, count), bool)
    for kind in still:
        cover = np.zeros(frame_size)
        boxes, times = np.unique(sightings.boxes[owners == kind].clip(0).astype(int), axis=0, return_counts=True)
        for (x0, y0, x1, y1), seen in zip(boxes.tolist(), times.tolist(), strict=True):
            cover[y0:y1, x0:x1] += seen
        # A thing that is seen in many places only pauses there.
        if times.max() >= _MIN_COVER * 2 * times.sum():
            inside = cover[y, x] >= _MIN_COVER * sightings.frame_count
            for other in still:
                joins[other, kind] = other > kind and _share(inside[owners == other]) >= _MIN_INSIDE_SHARE
    return joins & (joins.cumsum(axis=1) == 1)  # Only the commonest, or ruins would tie two classes together.


def _share(truths: np.ndarray) -> float:
    return float(truths.mean()) if len(truths) else 1.0
