"""All that a trained detector finds in a data set, and which sightings are one object. No labels are involved."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.cluster import kmeans_plusplus
from sklearn.preprocessing import normalize

from ocperception.core.boxes import centered_in, centers
from ocperception.data.dataset import STACK, Stacks
from ocperception.perception.detector import Runtime
from ocperception.perception.kernel import kernel

_MAX_STACKS = 3072
_MAX_LOOKS = 50_000
_MAX_STEP = 16.0
"""Pixels that an object may move between linked frames."""


class NothingFound(ValueError):
    """The detector gives nothing to name."""


@dataclass(frozen=True)
class Survey:
    """One row a sighting, in the order of the frames."""

    frames: np.ndarray
    """`stack * STACK + time`"""
    boxes: np.ndarray
    looks: np.ndarray
    """Rows of `encodings`."""
    encodings: np.ndarray
    """(L, D) distinct and of unit length."""
    frame_count: int

    @classmethod
    def take(cls, runtime: Runtime, stacks: Stacks, limit: int = _MAX_STACKS) -> "Survey":
        known: dict[bytes, int] = {}
        frames, boxes, looks = [], [], []
        # In random order, so that stopping early, where no look ever repeats, leaves a fair sample.
        for index in np.random.default_rng(0).permutation(len(stacks))[:limit].tolist():
            for time, (found, _, encodings) in enumerate(runtime.propose(stacks[index])):
                frames.append(np.full(len(found), index * STACK + time))
                boxes.append(found)
                looks.append(np.array([known.setdefault(row.tobytes(), len(known)) for row in encodings], int))
            if len(known) > _MAX_LOOKS:
                break
        if not known:
            raise NothingFound(f"The detector found no objects in {stacks.game}. Train it for more steps.")
        order = np.argsort(np.concatenate(frames), kind="stable")
        encodings = normalize(np.frombuffer(b"".join(known), np.float32).reshape(len(known), -1))
        return cls(*(np.concatenate(column)[order] for column in (frames, boxes, looks)), encodings, len(frames))  # type: ignore[call-arg, arg-type]

    def within(self, area: tuple[int, int, int, int]) -> "Survey":
        if not (inside := centered_in(self.boxes, area)).any():
            raise NothingFound("The detector found no objects in the playfield. Train it for more steps.")
        kept, looks = np.unique(self.looks[inside], return_inverse=True)
        return Survey(self.frames[inside], self.boxes[inside], looks, self.encodings[kept], self.frame_count)

    @cached_property
    def counts(self) -> np.ndarray:
        """Of each look."""
        return np.bincount(self.looks)

    def rows_beside(self, row: int) -> slice:
        """The sightings of the same frame."""
        return slice(*self.frames.searchsorted([self.frames[row], self.frames[row] + 1]))

    def steadiest_sightings(self, looks: Sequence[int], count: int, seed: int) -> list[int]:
        """Up to `count` rows of each look, drawn from those that move least: RAM can be a frame ahead."""
        rows, following = self.links(1)
        rows, following = rows[following >= 0], following[following >= 0]
        steps = np.full(len(self.looks), np.inf)
        steps[rows] = (self.boxes[rows] != self.boxes[following]).sum(axis=1)
        order = np.lexsort((np.random.default_rng(seed).random(len(steps)), steps, self.looks))
        starts = np.cumsum(self.counts) - self.counts
        return [row for look in looks for row in order[starts[look] :][: min(count, self.counts[look])].tolist()]

    def by_novelty(self, limit: int, seed: int) -> list[int]:
        """Up to `limit` looks; each is the one that best stands for what the earlier ones do not."""
        count = min(limit, len(self.counts))
        _, order = kmeans_plusplus(self.encodings.astype(float), count, sample_weight=self.counts, random_state=seed)
        return list(dict.fromkeys(order.tolist()))

    def links(self, gap: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have a frame `gap` later in their stack, and their object's row there, or -1."""
        rows = np.flatnonzero(self.frames % STACK + gap < STACK)
        points = centers(self.boxes)
        later = _nearest(points, rows, *(self.frames.searchsorted(self.frames[rows] + gap + end) for end in (0, 1)))
        back = _nearest(points, later, *(self.frames.searchsorted(self.frames[rows] + end) for end in (0, 1)))
        return rows, np.where(back == rows, later, -1)


@kernel
def _nearest(points: np.ndarray, rows: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    nearest = np.full(len(rows), -1)
    for index, row in enumerate(rows):
        best = _MAX_STEP**2
        for other in range(starts[index], ends[index] if row >= 0 else 0):
            distance = (points[row, 0] - points[other, 0]) ** 2 + (points[row, 1] - points[other, 1]) ** 2
            if distance < best:
                best, nearest[index] = distance, other
    return nearest
