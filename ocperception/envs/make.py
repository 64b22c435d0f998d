"""A wrapped game in one call."""

import functools
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, Literal

import ale_py
import gymnasium as gym

from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.envs.frame_skip import FrameSkip
from ocperception.envs.inspection import resolve_game
from ocperception.envs.wrapper import BaseObjectWrapper
from ocperception.games import find_game

Source = Literal["pixels", "ram"]


def make_frame_env(game: str, **kwargs: Any) -> gym.Env:
    """`ALE/<game>-v5` with the same dynamics, skipping frames outside the emulator where sprites may flicker."""
    name = resolve_game(game)
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)  # Silences the banner.
    frame_skip = kwargs.pop("frameskip", DEFAULT_FRAME_SKIP)
    if not find_game(name).may_flicker or isinstance(frame_skip, tuple):
        return gym.make(f"ALE/{name}-v5", frameskip=frame_skip, **kwargs)
    return FrameSkip(gym.make(f"ALE/{name}-v5", frameskip=1, **kwargs), frame_skip)


def make_variant(game: str, mode: int | None, difficulty: int | None) -> gym.Env:
    """Another mode or difficulty of an ALE game, one emulator frame a step."""
    with closing(make_frame_env(game)) as default:
        ale = default.unwrapped.ale  # type: ignore[attr-defined]
        offered = {"mode": ale.getAvailableModes(), "difficulty": ale.getAvailableDifficulties()}
    for name, value in (("mode", mode), ("difficulty", difficulty)):
        if value is not None and value not in offered[name]:
            raise ValueError(f"{game} has no {name} {value}; choose from {offered[name]}")
    return make_frame_env(game, mode=mode, difficulty=difficulty, frameskip=1)


def make_env(
    game: str,
    *,
    source: Source = "pixels",
    bundle: str | os.PathLike[str] | None = None,
    device: str = "auto",
    features: Sequence[str] | None = None,
    include: Sequence[str] = (),
    position_noise: float = 0.0,
    dropout: float = 0.0,
    occlusion: float = 0.0,
    show_objects: bool = False,
    wrappers: Sequence[Callable[[gym.Env], gym.Env]] = (),
    **kwargs: Any,
) -> BaseObjectWrapper:
    """An Atari game that gives object vectors, with the dynamics of `ALE/<game>-v5`.

    `device` goes to `MOCObjectWrapper`, `position_noise`, `dropout` and `occlusion` to `RAMObjectWrapper`,
    `bundle`, `features`, `include` and `show_objects` to either, and all other keywords to `gym.make`.
    `wrappers` go around the env of frames, in order and under the object wrapper.
    """

    def frames() -> gym.Env:
        return functools.reduce(lambda env, wrap: wrap(env), wrappers, make_frame_env(game, **kwargs))

    if source == "pixels":
        from ocperception.envs.pixel_wrapper import MOCObjectWrapper

        if position_noise or dropout or occlusion:
            raise ValueError("position_noise, dropout and occlusion apply to source='ram' only")
        return MOCObjectWrapper(
            frames(), bundle, device=device, features=features, include=include, show_objects=show_objects
        )
    if source == "ram":
        from ocperception.envs.ram_wrapper import RAMObjectWrapper

        return RAMObjectWrapper(
            frames(),
            bundle=bundle,
            features=features,
            include=include,
            position_noise=position_noise,
            dropout=dropout,
            occlusion=occlusion,
            show_objects=show_objects,
        )
    raise ValueError(f"source must be 'pixels' or 'ram'; got {source!r}")
