"""From tracks to an observation. Each module here is one value of `observation=`, and has `build(schema)`."""

from typing import Protocol

import gymnasium as gym
import numpy as np

from ocperception.core.plugins import load_plugin
from ocperception.core.schema import SlotSchema
from ocperception.core.tracks import Tracks
from ocperception.perception.encoders.vector import VectorEncoder

__all__ = ["Encoder", "VectorEncoder", "make_encoder"]


class Encoder(Protocol):
    space: gym.spaces.Box
    """Of one env's observations."""

    def encode(self, tracks: Tracks) -> np.ndarray:
        """A new array in `space`."""


def make_encoder(observation: str, schema: SlotSchema) -> Encoder:
    return load_plugin(__name__, "observation", observation).build(schema)
