"""Whether an env gives an agent what it was trained on."""

from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecEnv, unwrap_vec_normalize

from ocperception.agents.agent.class_names import ClassLabels, class_labels
from ocperception.agents.agent.env import EnvDescription
from ocperception.core.schema import SlotSchema
from ocperception.envs.foreign.ocatari import base_env
from ocperception.perception.encoders.vector import VectorEncoder

AnyEnv = gym.Env | gym.vector.VectorEnv | VecEnv
_STICKY = "repeat_action_probability"


def differences(
    env: AnyEnv, trained_for: EnvDescription, shape: tuple[int, ...], actions: gym.Space, reads_slot_order: bool
) -> list[str]:
    """In words, each way in which the agent would misread the env's observations or actions."""
    found, schema = [], trained_for.schema
    if schema is not None:
        try:
            other, setup = (env_attribute(env, name) for name in ("schema", "atari_setup"))
        except AttributeError:
            return ["It needs an env that gives object vectors"]
        if setup is not None and trained_for.game not in ("", setup.game):
            found.append(f"game: expected {trained_for.game}, got {setup.game}")
        mine, theirs = trained_for.labels, _labels_in(env, other)
        found += schema.differences(other, names=not mine or mine != theirs, slot_order=reads_slot_order)
        if mine and theirs and mine != theirs and sorted(mine) == sorted(theirs):
            found.append("classes: their order has changed, so put the rows of classes.csv back as they were")
    if (own := getattr(env, "single_action_space", env.action_space)) != actions:
        found.append(f"actions: expected {actions}, got {own}")
    space = getattr(env, "single_observation_space", env.observation_space)
    if not found and space.shape != shape:
        found.append(f"observations: expected the shape {shape}, got {space.shape}")
    if not found and schema is not None and _is_rescaled(env, space, schema):
        found.append("observations: a wrapper normalises or rescales them, so leave it out")
    return found


def other_dynamics(env: AnyEnv, trained_for: EnvDescription) -> list[str]:
    """The `gym.make` keywords by which an env that fits is another game than that of the training."""
    if trained_for.schema is None or (setup := env_attribute(env, "atari_setup")) is None:
        return []
    variant = {name: own for name, own in trained_for.options.items() if name in ("mode", "difficulty")}
    found = setup.departures(trained_for.frame_skip, variant)
    if trained_for.options.get(_STICKY) == 0 and isinstance(env, gym.Env):
        sticky = base_env(env).ale.getFloat(_STICKY)
        found += [f"{_STICKY}={sticky:g}"] * (sticky > 0)
    return found


def env_attribute(env: Any, name: str) -> Any:
    """From whichever wrapper has it, around a vector env or inside one."""
    if isinstance(env, gym.Env):
        return env.get_wrapper_attr(name)
    if hasattr(env, name):
        return getattr(env, name)
    return env_attribute(env.env, name) if isinstance(env, gym.vector.VectorWrapper) else env.get_attr(name)[0]


def _labels_in(env: Any, schema: SlotSchema) -> ClassLabels | None:
    """None where there is no bundle, or it is out of reach in a worker."""
    if isinstance(env, gym.Env):
        return class_labels(env.get_wrapper_attr("bundle"), schema) if env.has_wrapper_attr("bundle") else None
    if hasattr(env, "bundle"):
        return class_labels(env.bundle, schema)
    inner = env.envs[0] if hasattr(env, "envs") else getattr(env, "env", None)
    return None if inner is None else _labels_in(inner, schema)


def _is_rescaled(env: AnyEnv, space: Any, schema: SlotSchema) -> bool:
    normalizer = unwrap_vec_normalize(env) if isinstance(env, VecEnv) else None  # It leaves the space as it is.
    plain = VectorEncoder(schema).space
    same_bounds = np.allclose((space.low, space.high), (plain.low, plain.high))
    return (normalizer is not None and normalizer.norm_obs) or not same_bounds
