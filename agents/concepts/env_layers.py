"""Finds the tracks behind an env's latest observation."""

import itertools
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from ocperception.core.tracks import Tracks
from ocperception.envs.atari.inspection import layers
from ocperception.envs.wrappers.base import BaseObjectWrapper


class View(NamedTuple):
    """What an env shows."""

    frames: np.ndarray | None
    """Those from which terrain and scenery are read, if they are not the game's own."""
    tracks: Tracks
    fixed: np.ndarray | None = None
    """The readings that have been hidden or set, with NaN for the others."""


class TrackEditor(gym.Wrapper):
    """A wrapper that shows other tracks than its env's."""

    shown: View | None = None


def object_layer(env: gym.Env, user: str) -> BaseObjectWrapper:
    """The wrapper that turns frames into objects. `user` names who needs it."""
    if not isinstance(env, gym.Env):
        raise TypeError(f"{user} takes one Gymnasium env, not a {type(env).__name__}. Wrap each env of a vector env.")
    for layer in layers(env):
        if isinstance(layer, BaseObjectWrapper):
            return layer
    raise ValueError(f"{user} needs an env that gives objects, such as make_env('Pong'); got {env}")


def latest_view(env: gym.Env) -> View:
    """After all interventions."""
    for layer in layers(env):
        if isinstance(layer, TrackEditor) and layer.shown is not None:
            return layer.shown
        if isinstance(layer, BaseObjectWrapper):
            return View(None, layer._require_latest()[1])
    raise ValueError(f"{env} gives no objects")


def check_unchanged(env: gym.Env, objects: BaseObjectWrapper, fix: str) -> None:
    """Refuse an env in which a wrapper changes the observations of `objects`."""
    for layer in reversed([*itertools.takewhile(lambda own: own is not objects, layers(env))]):
        if isinstance(layer, gym.ObservationWrapper) or layer.observation_space != objects.observation_space:
            raise ValueError(f"{type(layer).__name__} changes the observations. {fix}")
