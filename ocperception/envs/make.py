"""A wrapped game in one call."""

import functools
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, Literal

import ale_py
import gymnasium as gym

from ocperception.core.schema import SlotOrder
from ocperception.envs.atari.inspection import is_ale_game, resolve_env, resolve_game
from ocperception.envs.atari.no_ops import NoopReset
from ocperception.envs.foreign.hackatari import make_hackatari
from ocperception.envs.foreign.ocatari import base_env
from ocperception.envs.foreign.registered import imported, make_visible
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.envs.wrappers.class_choice import Classes
from ocperception.formats.paths import user_path
from ocperception.formats.upgrades.agent import read_agent_manifest

ObjectSource = Literal["pixels", "ram"]
"""What an env's objects are read from."""


def make_frame_env(game: str, **kwargs: Any) -> gym.Env:
    """`ALE/<game>-v5`, made without ALE's banner, or another env, which then observes what it renders.

    Args:
        game: An ALE game in any spelling, such as `"Pong"` or `"ms_pacman"`, or a Gymnasium id.
        **kwargs: For `gym.make`.
    """
    if not is_ale_game(name := resolve_env(game)):
        return make_visible(name, **kwargs)
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    return gym.make(f"ALE/{name}-v5", **kwargs)


def make_variant(
    game: str,
    mode: int | None,
    difficulty: int | None,
    variants: Sequence[str] = (),
    frame_skip: int = 1,
    **kwargs: Any,
) -> gym.Env:
    """The frames of another mode or difficulty of an ALE game, or of HackAtari's variants of it.

    Args:
        game: An ALE game in any spelling, such as `"Pong"` or `"ms_pacman"`.
        mode: None for the default.
        difficulty: None for the default.
        variants: HackAtari's modifications, such as `["lazy_enemy"]`.
        frame_skip: Emulator frames a step.
        **kwargs: For `gym.make`.
    """
    with closing(make_frame_env(resolve_game(game))) as default:
        ale = default.unwrapped.ale  # type: ignore[attr-defined]
        offered = {"mode": ale.getAvailableModes(), "difficulty": ale.getAvailableDifficulties()}
    for name, value in (("mode", mode), ("difficulty", difficulty)):
        if value is not None and value not in offered[name]:
            raise ValueError(f"{game} has no {name} {value}; choose from {offered[name]}")
    if not variants:
        return make_frame_env(game, mode=mode, difficulty=difficulty, frameskip=frame_skip, **kwargs)
    env = make_hackatari(resolve_game(game), variants, frameskip=frame_skip, **kwargs)
    base = base_env(env)  # HackAtari's own keywords for these two last only until a seeded reset.
    base._game_mode, base._game_difficulty = mode, difficulty
    base.load_game()
    return env


def _learned_in(bundle: object) -> dict[str, Any] | None:
    """The env of the agent that `learn` made together with this bundle, if it played by Atari-100k's protocol."""
    if not isinstance(bundle, str | os.PathLike) or not (user_path(bundle) / "agent.json").is_file():
        return None
    env = read_agent_manifest(user_path(bundle))["env"]
    return env if env["no_ops"] and env["relative_bundle"] == "." else None


def make_env(
    game: str,
    *,
    source: ObjectSource = "pixels",
    bundle: str | os.PathLike[str] | None = None,
    device: str = "auto",
    classes: Classes = "all",
    features: Sequence[str] | None = None,
    slot_order: SlotOrder | None = None,
    include: Sequence[str] = (),
    position_noise: float = 0.0,
    dropout: float = 0.0,
    occlusion: float = 0.0,
    observation: str = "vector",
    show_objects: bool = False,
    wrappers: Sequence[Callable[[gym.Env], gym.Env]] = (),
    **kwargs: Any,
) -> BaseObjectWrapper:
    """An env that gives object vectors. An Atari game has the dynamics of `ALE/<game>-v5`.

    With a result of `learn` as its bundle, the game is as that played it: no-op starts in place of sticky actions.

    Args:
        game: An ALE game in any spelling, such as `"Pong"` or `"ms_pacman"`, or with its `bundle`, a Gymnasium id.
        source: `"pixels"` gives a `MOCObjectWrapper`, and `"ram"` its twin, a `RAMObjectWrapper`.
        bundle: A bundle's folder, in place of the game's shipped one. From RAM, it gives the twin's schema, and
            `"none"` gives an unchecked game OCAtari's own.
        device: Where the detector runs, as in `MOCObjectWrapper`.
        classes: Those that get slots: "all"; "ram", the RAM twin's; "shared", those of them that pixels find too; or a
            sequence of names or `ObjectClass`es.
        features: The entries of each slot, and those of the whole frame; by default the bundle's.
        slot_order: "position" or "arrival", as in `SlotSchema`; by default the bundle's.
        include: Optional classes to add after the default ones, such as `("Pill",)` in MsPacman.
        position_noise: From RAM only: the standard deviation, in pixels, of a random shift of each object in each step.
        dropout: From RAM only: the probability that an object goes unreported in a step.
        occlusion: The same, for an object whose centre lies in a larger object's box.
        observation: The form of the observations: "vector", "tokens", or "planes" (84x84, or as in "planes:42x42").
        show_objects: Whether `render()` draws boxes and names.
        wrappers: They go around the env of frames, in order and under the object wrapper.
        **kwargs: For `gym.make`, such as `render_mode` or `frameskip`.

    Example:
        >>> env = make_env("Pong", source="ram", features=("x", "y"))
        >>> vector, info = env.reset(seed=0)
        >>> env.schema.feature_names
        ('Player.x', 'Player.y', 'Ball.x', 'Ball.y', 'Enemy.x', 'Enemy.y')
        >>> vector, reward, terminated, truncated, info = env.step(0)
        >>> vector.shape
        (6,)
        >>> env.close()
    """

    def frames() -> gym.Env:
        learned = _learned_in(bundle)
        env = make_frame_env(imported(game), **(learned["options"] if learned else {}) | kwargs)
        env = NoopReset(env, learned["no_ops"]) if learned else env
        return functools.reduce(lambda env, wrap: wrap(env), wrappers, env)

    if source == "pixels":
        from ocperception.envs.wrappers.pixels import MOCObjectWrapper

        if position_noise or dropout or occlusion:
            raise ValueError("position_noise, dropout and occlusion apply to source='ram' only")
        return MOCObjectWrapper(
            frames(),
            bundle,
            device=device,
            classes=classes,
            features=features,
            slot_order=slot_order,
            include=include,
            observation=observation,
            show_objects=show_objects,
        )
    if source == "ram":
        from ocperception.envs.wrappers.ram import RAMObjectWrapper

        return RAMObjectWrapper(
            frames(),
            bundle=bundle,
            classes=classes,
            features=features,
            slot_order=slot_order,
            include=include,
            position_noise=position_noise,
            dropout=dropout,
            occlusion=occlusion,
            observation=observation,
            show_objects=show_objects,
        )
    raise ValueError(f"source must be 'pixels' or 'ram'; got {source!r}")
