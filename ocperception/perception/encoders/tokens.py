"""A row for each slot: its class, one-hot, and then its block of the vector."""

import gymnasium as gym
import numpy as np

from ocperception.core.schema import SlotSchema
from ocperception.core.tracks import Tracks
from ocperception.perception.encoders.vector import VectorEncoder


class TokenEncoder:
    def __init__(self, schema: SlotSchema) -> None:
        if schema.scenery:
            raise ValueError("Tokens have no place for the scenery. Give features= without it, or take the vector.")
        self._vector = VectorEncoder(schema)
        capacities = [kind.capacity for kind in schema.classes]
        self._classes = np.repeat(np.eye(len(capacities), dtype=np.float32), capacities, axis=0)
        low, high = (bound.reshape(len(self._classes), -1) for bound in schema.bounds())
        # Every row has the same bounds, so that rows in any order are in the space.
        zeros = np.zeros_like(self._classes)
        self.space = gym.spaces.Box(np.hstack([zeros, low]), np.hstack([zeros + 1, high]), dtype=np.float32)

    def encode(self, tracks: Tracks) -> np.ndarray:
        features = self._vector.encode(tracks).reshape(len(self._classes), -1)
        return np.concatenate([self._classes * tracks.slots[:, :1], features], axis=1)


build = TokenEncoder
