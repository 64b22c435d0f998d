"""Rewards that are written as functions of the objects."""

import functools
import inspect
import json
import math
import numbers
from collections.abc import Callable
from typing import Any, NamedTuple, SupportsFloat

import gymnasium as gym
import numpy as np

from ocperception.agents.concepts.env_layers import latest_view, object_layer
from ocperception.agents.features.names import slot_classes
from ocperception.formats.fingerprints import fingerprint


class VisibleObject(NamedTuple):
    """An object's class, and its centre, its motion in the last step and its size, in pixels."""

    label: str
    x: float
    y: float
    dx: float
    dy: float
    w: float
    h: float


ObjectReward = Callable[[dict[str, VisibleObject], float], float]


class ObjectRewardWrapper(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Replaces the reward by a function of the objects, on pixels or on RAM.

    Args:
        env: One that gives objects.
        reward: Takes the objects in view after a step and that step's reward, and returns the new reward. The objects
            are a dict by slot name. Each has its class as `label`, and `x`, `y`, `dx`, `dy`, `w` and `h` in pixels.

    Example:
        >>> from ocperception import make_env
        >>> def stay_close(objects, reward):
        ...     return reward - abs(objects["Player"].x - objects["Enemy"].x) / 100
        >>> env = ObjectRewardWrapper(make_env("Boxing", source="ram"), stay_close)
        >>> _ = env.reset(seed=0)
        >>> env.step(0)[1] < 0
        True
    """

    def __init__(self, env: gym.Env, reward: ObjectReward) -> None:
        schema = object_layer(env, "ObjectRewardWrapper").schema
        _check_signature(reward)
        gym.utils.RecordConstructorArgs.__init__(self, reward=reward, _disable_deepcopy=True)
        gym.Wrapper.__init__(self, env)
        self._reward, self._names = reward, schema.slot_names
        self._labels = slot_classes(schema)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, usual, terminated, truncated, info = self.env.step(action)
        slots = zip(self._names, self._labels, latest_view(self.env).tracks.slots.tolist(), strict=True)
        objects = {name: VisibleObject(label, *row[1:]) for name, label, row in slots if row[0]}
        try:
            reward = self._reward(objects, float(usual))
        except KeyError as error:
            if not error.args or error.args[0] not in (*self._names, *self._labels):
                raise
            raise ValueError(
                f"The reward asked for {error}, but the slots in view are {list(objects)}. Use objects.get(name), and "
                "find the members of a crowd by their label."
            ) from error
        if not isinstance(reward, numbers.Real | np.bool_) or not math.isfinite(reward):
            raise ValueError(f"The reward function must return a finite number; it gave {reward!r} for {objects}")
        return observation, float(reward), terminated, truncated, info


def reward_record(reward: ObjectReward) -> dict[str, str]:
    """A function's name, and a digest of its text and the plain values bound to it. Its code is never stored."""
    bound: list[Any] = []
    while isinstance(reward, functools.partial):
        bound += [*reward.args, *reward.keywords.items()]
        reward = reward.func
    if inspect.isfunction(reward):
        variables = inspect.getclosurevars(reward)
        bound += [*variables.nonlocals.values(), *variables.globals.values()]
    bound.append(getattr(getattr(reward, "__self__", reward), "__dict__", {}))
    definition: Any = reward if inspect.isroutine(reward) else type(reward)
    try:
        text = inspect.getsource(definition)
    except (OSError, TypeError):  # Typed at a prompt, or not written in Python.
        text = ""
    plain = json.dumps(bound, skipkeys=True, default=lambda own: own.tolist() if isinstance(own, np.ndarray) else None)
    return {"name": definition.__qualname__, "fingerprint": fingerprint([text, plain], {})}


def _check_signature(reward: ObjectReward) -> None:
    try:
        inspect.signature(reward).bind({}, 0.0)
    except TypeError:
        raise ValueError(f"reward must be a function of (objects, reward); got {reward!r}") from None
