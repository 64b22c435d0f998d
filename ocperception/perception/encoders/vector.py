"""The default observation: a flat vector with one block of features a slot."""

import gymnasium as gym
import numpy as np

from ocperception.core.kernel import kernel
from ocperception.core.schema import FEATURES, SlotSchema
from ocperception.core.tracks import Tracks


class VectorEncoder:
    def __init__(self, schema: SlotSchema) -> None:
        self.schema = schema
        self.space = gym.spaces.Box(*schema.bounds(), dtype=np.float32)
        self._columns = np.array([FEATURES.index(feature) for feature in schema.features])
        self._scaling = schema.encoding()

    def encode(self, tracks: Tracks) -> np.ndarray:
        return _encode(tracks.slots, self._columns, self._scaling)

    def split(self, vectors: np.ndarray) -> dict[str, np.ndarray]:
        """Each feature of vectors (..., length) as an array (..., slots), in the vector's own units."""
        blocks = np.reshape(vectors, (*np.shape(vectors)[:-1], -1, len(self._columns)))
        return dict(zip(self.schema.features, np.moveaxis(blocks, -1, 0), strict=True))

    def decode(self, vectors: np.ndarray) -> dict[str, np.ndarray]:
        """`split`, in pixels. Only `present` means anything in an empty slot.

        >>> VectorEncoder(SlotSchema({"Ball": 1}, features=("x", "dx"))).decode(np.array([0.0, 0.5]))["dx"].tolist()
        [4.0]
        """
        features = zip(self.split(vectors).items(), self._scaling, strict=True)
        return {name: (values - shift) / scale for (name, values), (scale, shift, _, _) in features}


build = VectorEncoder


@kernel
def _encode(slots: np.ndarray, columns: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    vector = np.zeros(len(slots) * len(columns), np.float32)
    for slot in range(len(slots)):
        for entry in range(len(columns) if slots[slot, 0] else 0):
            value = slots[slot, columns[entry]] * scaling[entry, 0] + scaling[entry, 1]
            vector[slot * len(columns) + entry] = min(max(value, scaling[entry, 2]), scaling[entry, 3])
    return vector
