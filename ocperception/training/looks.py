"""The distinct looks that a trained detector finds in a data set. No labels are involved."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import kmeans_plusplus
from sklearn.preprocessing import normalize

from ocperception.core.boxes import centered_in
from ocperception.data.dataset import STACK, Stacks
from ocperception.perception.detector import Runtime

_POOL_STACKS = 3072


@dataclass(frozen=True)
class Sighting:
    position: tuple[int, int]
    """The stack and the time within it."""
    boxes: np.ndarray
    """All that was found in that frame."""
    row: int


@dataclass(frozen=True)
class Looks:
    encodings: np.ndarray
    """(L, D) of unit length."""
    counts: np.ndarray
    sightings: list[Sighting]
    """One for each look, drawn at random."""

    @classmethod
    def find(cls, runtime: Runtime, stacks: Stacks, area: tuple[int, int, int, int], seed: int) -> "Looks":
        rng = np.random.default_rng(seed)
        counts: dict[bytes, int] = {}
        sightings: dict[bytes, Sighting] = {}
        for turn, index in enumerate(range(0, len(stacks), -(-len(stacks) // _POOL_STACKS))):
            time = turn % STACK
            boxes, _, encodings = runtime.propose_one(stacks[index][time])
            inside = centered_in(boxes, area)
            boxes, encodings = boxes[inside], encodings[inside]
            for row, chance in enumerate(rng.random(len(boxes)).tolist()):
                look = encodings[row].tobytes()
                counts[look] = counts.get(look, 0) + 1
                if chance * counts[look] < 1:
                    sightings[look] = Sighting((index, time), boxes, row)
        if not counts:
            raise ValueError(f"The detector found no objects in {stacks.folder}. Train it for more steps.")
        encodings = np.frombuffer(b"".join(counts), np.float32).reshape(len(counts), -1)
        return cls(normalize(encodings), np.array(list(counts.values())), list(sightings.values()))

    def by_novelty(self, limit: int, seed: int) -> list[int]:
        """Up to `limit` looks; each is the one that best stands for what the earlier ones do not."""
        count = min(limit, len(self.counts))
        _, order = kmeans_plusplus(self.encodings.astype(float), count, sample_weight=self.counts, random_state=seed)
        return list(dict.fromkeys(order.tolist()))
