"""The default observation: a flat vector with one block of features a slot."""

import gymnasium as gym
import numpy as np

from ocperception.core.schema import APPEARANCE, FEATURES, SlotSchema
from ocperception.core.tracks import Tracks
from ocperception.kernels.compiling import step_kernel


class VectorEncoder:
    def __init__(self, schema: SlotSchema) -> None:
        self.schema = schema
        self.space = gym.spaces.Box(*schema.bounds(), dtype=np.float32)
        self._columns = np.array([(*FEATURES, *APPEARANCE).index(feature) for feature in schema.features])
        self._has_appearance, self._has_readings = schema.has_appearance, bool(schema.frame_features)
        self._scaling = schema.encoding()
        self._length, self._slot_entries = self.space.shape[0], schema.slot_entries

    def encode(self, tracks: Tracks) -> np.ndarray:
        if (self._has_appearance and tracks.appearance is None) or (self._has_readings and tracks.readings is None):
            read = ", ".join(name for name in self.schema.chosen_features if name not in FEATURES)
            raise ValueError(f"The features {read} need the frame, which is not at hand here. Leave them out.")
        vector = np.zeros(self._length, np.float32)
        slots = tracks.slots if tracks.appearance is None else np.concatenate([tracks.slots, tracks.appearance], axis=1)
        _encode(slots, self._columns, self._scaling, vector)
        if tracks.readings is not None:
            vector[self._slot_entries :] = tracks.readings
        return vector

    def encode_all(self, slots: np.ndarray) -> np.ndarray:
        """The vectors of several envs' `Tracks.slots`, for a schema without appearance or readings."""
        vectors = np.zeros((len(slots), self._length), np.float32)
        _encode(slots.reshape(-1, len(FEATURES)), self._columns, self._scaling, vectors.reshape(-1))
        return vectors

    def split(self, vectors: np.ndarray) -> dict[str, np.ndarray]:
        """Each feature of vectors (..., length) as an array (..., slots), in the vector's own units."""
        blocks = np.asarray(vectors)[..., : self._slot_entries].reshape(*np.shape(vectors)[:-1], -1, len(self._columns))
        return dict(zip(self.schema.features, np.moveaxis(blocks, -1, 0), strict=True))


build = VectorEncoder


@step_kernel
def _encode(slots: np.ndarray, columns: np.ndarray, scaling: np.ndarray, vector: np.ndarray) -> None:
    for slot in range(min(len(slots), len(vector) // len(columns))):
        for entry in range(len(columns) if slots[slot, 0] else 0):
            value = slots[slot, columns[entry]] * scaling[entry, 0] + scaling[entry, 1]
            vector[slot * len(columns) + entry] = min(max(value, scaling[entry, 2]), scaling[entry, 3])
