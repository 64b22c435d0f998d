"""The default observation: a flat vector with one block of features a slot."""

from collections.abc import Callable
from functools import partial

import gymnasium as gym
import numpy as np

from ocperception.core.schema import APPEARANCE, FEATURES, SlotSchema
from ocperception.core.tracks import Tracks
from ocperception.kernels.compiling import step_kernel

_NO_APPEARANCE, _NO_READINGS = np.zeros((0, len(APPEARANCE)), np.float32), np.zeros(0, np.float32)
_FEATURE_COUNT = len(FEATURES)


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
        vector = np.empty(self._length, np.float32)
        self.call(tracks, vector)()
        return vector

    def call(self, tracks: Tracks, vector: np.ndarray) -> Callable[[], None]:
        """It writes what the arrays of `tracks` then hold into `vector`."""
        appearance = _NO_APPEARANCE if tracks.appearance is None else tracks.appearance
        readings = _NO_READINGS if tracks.readings is None else tracks.readings
        fits = appearance is _NO_APPEARANCE or appearance.shape == (len(tracks.slots), len(APPEARANCE))
        if not fits or len(readings) != self._length - self._slot_entries:  # The kernel does not check its indices.
            raise ValueError("These tracks' appearance or readings are for another schema.")
        return partial(_encode, tracks.slots, appearance, readings, self._columns, self._scaling, vector)

    def encode_all(self, slots: np.ndarray) -> np.ndarray:
        """The vectors of several envs' `Tracks.slots`, for a schema without appearance or readings."""
        vectors, slots = np.empty((len(slots), self._length), np.float32), slots.reshape(-1, len(FEATURES))
        _encode(slots, _NO_APPEARANCE, _NO_READINGS, self._columns, self._scaling, vectors.reshape(-1))
        return vectors

    def split(self, vectors: np.ndarray) -> dict[str, np.ndarray]:
        """Each feature of vectors (..., length) as an array (..., slots), in the vector's own units."""
        blocks = np.asarray(vectors)[..., : self._slot_entries].reshape(*np.shape(vectors)[:-1], -1, len(self._columns))
        return dict(zip(self.schema.features, np.moveaxis(blocks, -1, 0), strict=True))


build = VectorEncoder


@step_kernel
def _encode(
    slots: np.ndarray,
    appearance: np.ndarray,
    readings: np.ndarray,
    columns: np.ndarray,
    scaling: np.ndarray,
    vector: np.ndarray,
) -> None:
    first = len(vector) - len(readings)
    for entry in range(first):
        vector[entry] = 0
    for entry in range(len(readings)):
        vector[first + entry] = readings[entry]
    for slot in range(min(len(slots), first // len(columns))):
        for entry in range(len(columns) if slots[slot, 0] else 0):
            column = columns[entry]
            value = slots[slot, column] if column < _FEATURE_COUNT else appearance[slot, column - _FEATURE_COUNT]
            value = value * scaling[entry, 0] + scaling[entry, 1]
            vector[slot * len(columns) + entry] = min(max(value, scaling[entry, 2]), scaling[entry, 3])
