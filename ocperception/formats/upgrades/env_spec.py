"""Env specs of earlier releases, as in Minari's data sets. They name each wrapper by its module of that time."""

import pkgutil
import sys
from functools import partial
from types import ModuleType
from typing import Any

import gymnasium as gym


def _by_arrival(name: str, env: gym.Env, **options: Any) -> gym.Env:
    """The stored observations have their slots in that order."""
    return pkgutil.resolve_name(f"ocperception:{name}")(env, slot_order="arrival", **options)


_WRAPPERS: dict[str, dict[str, Any]] = {
    "pixel_wrapper": {"MOCObjectWrapper": partial(_by_arrival, "MOCObjectWrapper")},
    "ram_wrapper": {"RAMObjectWrapper": partial(_by_arrival, "RAMObjectWrapper")},
    "frame_skip": {"FrameSkip": lambda env, frame_skip: gym.wrappers.MaxAndSkipObservation(env, frame_skip)},
}


def register_moved_wrappers() -> None:
    for old, wrappers in _WRAPPERS.items():
        module = sys.modules[f"ocperception.envs.{old}"] = ModuleType(f"ocperception.envs.{old}")
        vars(module).update(wrappers)
