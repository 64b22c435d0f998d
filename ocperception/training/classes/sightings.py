"""All that a trained detector finds in a data set, and which sightings are one object. No labels are involved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.cluster import kmeans_plusplus
from sklearn.preprocessing import normalize

from ocperception.core.boxes import centered_in, centers
from ocperception.data.dataset import STACK, Stacks
from ocperception.kernels.compiling import kernel
from ocperception.perception.bundle.network import Network
from ocperception.perception.runtimes import Runtime

_MAX_STACKS = 3072
_MAX_APPEARANCES = 50_000
_NOVELTY_CANDIDATES = 8000
"""Appearances. Each pick measures its distance from all of them."""
_MAX_STEP = 16.0
"""Pixels that an object may move between linked frames."""


class NothingFound(ValueError):
    """The detector gives nothing to name."""


@dataclass(frozen=True)
class Sightings:
    """Each object that a detector found in a data set: one row a sighting, in the order of the frames.

    An appearance is a distinct encoding. All sightings of one sprite on one background share it.
    """

    frames: np.ndarray
    """`stack * STACK + time`"""
    boxes: np.ndarray
    appearances: np.ndarray
    """Rows of `encodings`."""
    encodings: np.ndarray
    """(L, D) distinct and of unit length."""
    frame_count: int

    @classmethod
    def of(cls, runtime: Runtime, stacks: Stacks, limit: int = _MAX_STACKS) -> "Sightings":
        known: dict[bytes, int] = {}
        frames, boxes, appearances = [], [], []
        # In random order, so that stopping early, where no appearance ever repeats, leaves a fair sample.
        for index in np.random.default_rng(0).permutation(len(stacks))[:limit].tolist():
            for time, frame in enumerate(stacks[index]):  # In turn, since the runtime computes only what changes.
                found, _, encodings = runtime.propose_one(frame)
                frames.append(np.full(len(found), index * STACK + time))
                boxes.append(found.copy())
                appearances.append(np.array([known.setdefault(row.tobytes(), len(known)) for row in encodings], int))
            if len(known) > _MAX_APPEARANCES:
                break
        if not known:
            raise NothingFound(f"The detector found no objects in {stacks.game}. Train it for more steps.")
        order = np.argsort(np.concatenate(frames), kind="stable")
        encodings = normalize(np.frombuffer(b"".join(known), np.float32).reshape(len(known), -1))
        return cls(
            frames=np.concatenate(frames)[order],
            boxes=np.concatenate(boxes)[order],
            appearances=np.concatenate(appearances)[order],
            encodings=encodings,
            frame_count=len(frames),
        )

    @classmethod
    def in_whole_frames(cls, network: Network, stacks: Stacks) -> "Sightings":
        """With the HUD, since the playfield may not be known yet."""
        height, width = stacks.frame_size
        return cls.of(network.runtime(stacks.frame_size, (0, 0, width, height)), stacks)

    def within(self, area: tuple[int, int, int, int]) -> "Sightings":
        if not (inside := centered_in(self.boxes, area)).any():
            raise NothingFound("The detector found no objects in the playfield. Train it for more steps.")
        return self.only(inside)

    def only(self, rows: np.ndarray) -> "Sightings":
        """The chosen rows, with the appearances that they have, in the same order."""
        kept, appearances = np.unique(self.appearances[rows], return_inverse=True)
        return replace(
            self,
            frames=self.frames[rows],
            boxes=self.boxes[rows],
            appearances=appearances,
            encodings=self.encodings[kept],
        )

    @cached_property
    def counts(self) -> np.ndarray:
        """Of each appearance."""
        return np.bincount(self.appearances)

    def rows_beside(self, row: int) -> slice:
        """The sightings of the same frame."""
        return slice(*self.frames.searchsorted([self.frames[row], self.frames[row] + 1]))

    def steadiest_sightings(self, appearances: Sequence[int], count: int, seed: int) -> list[int]:
        """Up to `count` rows of each appearance. First come those that move least, since RAM can be a frame ahead.

        The other half is random, since RAM may not list what stands still in a pause.
        """
        rows, following = self.linked_rows(2)  # One phase of a flicker.
        steps = np.full(len(self.appearances), np.inf)
        steps[rows] = (self.boxes[rows] != self.boxes[following]).sum(axis=1)
        rng = np.random.default_rng(seed)
        order = np.lexsort((rng.random(len(steps)), steps, self.appearances))
        starts, chosen = np.cumsum(self.counts) - self.counts, list[int]()
        for appearance in appearances:
            steady, others = np.split(order[starts[appearance] :][: self.counts[appearance]], [count - count // 2])
            chosen += [*steady.tolist(), *rng.choice(others, min(count // 2, len(others)), replace=False).tolist()]
        return chosen

    def by_novelty(self, limit: int, seed: int) -> list[int]:
        """Up to `limit` appearances; each is the one that best stands for what the earlier ones do not."""
        candidates, weights = self._representatives(max(limit, _NOVELTY_CANDIDATES), seed)
        encodings, count = self.encodings[candidates].astype(float), min(limit, len(candidates))
        _, order = kmeans_plusplus(encodings, count, sample_weight=weights, random_state=seed)
        return list(dict.fromkeys(candidates[order].tolist()))

    def _representatives(self, limit: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Up to `limit` appearances with weights: the commonest, and a random share that stands for the others."""
        if len(self.counts) <= limit:
            return np.arange(len(self.counts)), self.counts
        common, others = np.split(np.argsort(-self.counts, kind="stable"), [limit // 2])
        drawn = np.random.default_rng(seed).choice(others, limit - len(common), replace=False)
        return np.append(common, drawn), np.append(self.counts[common], self.counts[drawn] * len(others) / len(drawn))

    def linked_rows(self, gap: int) -> tuple[np.ndarray, np.ndarray]:
        """The `links` whose object is found again."""
        rows, later = self.links(gap)
        return rows[later >= 0], later[later >= 0]

    def links(self, gap: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have a frame `gap` later in their stack, and their object's row there, or -1."""
        if gap not in self._links:
            self._links[gap] = self._link(gap)
        return self._links[gap]

    @cached_property
    def _links(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        return {}

    def _link(self, gap: int) -> tuple[np.ndarray, np.ndarray]:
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
