"""A row for each slot: its class, one-hot, its block of the vector, and the entries of the whole frame."""

import gymnasium as gym
import numpy as np

from ocperception.core.schema import SlotSchema
from ocperception.core.tracks import Tracks
from ocperception.perception.encoders.vector import VectorEncoder


class TokenEncoder:
    def __init__(self, schema: SlotSchema) -> None:
        self._vector, self._slot_entries = VectorEncoder(schema), schema.slot_entries
        capacities = [kind.capacity for kind in schema.classes]
        self._classes = np.repeat(np.eye(len(capacities), dtype=np.float32), capacities, axis=0)
        # Every row has the same bounds, so that rows in any order are in the space.
        low, high = (self._rows(bound, np.ones((len(self._classes), 1), np.float32)) for bound in schema.bounds())
        low[:, : len(capacities)], high[:, : len(capacities)] = 0, 1
        self.space = gym.spaces.Box(low, high, dtype=np.float32)

    def encode(self, tracks: Tracks) -> np.ndarray:
        return self._rows(self._vector.encode(tracks), tracks.slots[:, :1])

    def _rows(self, vector: np.ndarray, present: np.ndarray) -> np.ndarray:
        """An empty slot's is all zeros, by which networks mask it."""
        parts = [self._classes * present, vector[: self._slot_entries].reshape(len(present), -1)]
        if len(vector) > self._slot_entries:
            parts.append(vector[self._slot_entries :] * present)
        return np.concatenate(parts, axis=1)


build = TokenEncoder
