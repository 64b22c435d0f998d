"""From tracks to an observation. Each module here is one value of `observation=`, and has `build(schema)`."""

from typing import Protocol

import gymnasium as gym
import numpy as np

from ocperception.core.games import Game
from ocperception.core.plugins import load_plugin
from ocperception.core.schema import SlotSchema
from ocperception.core.tracks import Tracks
from ocperception.perception.encoders.vector import VectorEncoder
from ocperception.perception.readings import FrameReader

__all__ = ["Encoder", "VectorEncoder", "make_encoder", "make_reader"]


class Encoder(Protocol):
    space: gym.spaces.Box
    """Of one env's observations."""

    def encode(self, tracks: Tracks) -> np.ndarray:
        """A new array in `space`."""


def make_encoder(observation: str, schema: SlotSchema) -> Encoder:
    """What follows a colon in `observation`, as in "planes:42x42", goes to the module's `build_with`."""
    name, colon, option = observation.partition(":") if isinstance(observation, str) else (observation, "", "")
    module = load_plugin(__name__, "observation", name)
    if colon and not hasattr(module, "build_with"):
        raise ValueError(f"observation={name!r} takes nothing after a colon; got {observation!r}")
    return module.build_with(schema, option) if colon else module.build(schema)


def make_reader(encoder: Encoder, schema: SlotSchema, spec: Game | None) -> FrameReader | None:
    """What adds to tracks all that `encoder` needs from the frames. None if that is nothing."""
    return FrameReader.wanted_by(schema, spec, whole_terrain=getattr(encoder, "draws_terrain", False))
