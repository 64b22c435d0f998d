"""Gymnasium's registered envs other than ALE's, which are played by what they show."""

import importlib
import re
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np


def is_registered(name: object) -> bool:
    """Whether it is the id of an env other than ALE's."""
    return isinstance(name, str) and name in gym.registry and "ale_py" not in str(gym.registry[name].entry_point)


def imported(name: str) -> str:
    """The id in `MODULE:ID`, after importing the module. Only for what a user has typed, never for a stored name."""
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.]+:\w[\w/.-]*", name)) or Path(name).exists():
        return name
    module, env_id = name.split(":")
    importlib.import_module(module)
    try:
        return gym.spec(env_id).id
    except gym.error.Error as error:
        raise ValueError(f"Gymnasium cannot make {name}: {error}") from error


def gives_frames(env: gym.Env) -> bool:
    """Whether an env's observations are uint8 RGB frames."""
    space = env.observation_space
    return isinstance(space, gym.spaces.Box) and space.shape[2:] == (3,) and space.dtype == np.uint8


def make_visible(env_id: str, **kwargs: Any) -> gym.Env:
    """An env that observes what it renders, unless its observations are frames already."""
    try:
        env = gym.make(env_id, **kwargs)
        if gives_frames(env) or "rgb_array" not in env.metadata.get("render_modes", ()):
            return env
        env.close()
        kwargs["render_mode"] = "rgb_array"
        return gym.wrappers.AddRenderObservation(gym.make(env_id, **kwargs))
    except gym.error.Error as error:
        raise ValueError(f"Gymnasium cannot make {env_id}: {error}") from error
