"""Facts about the env that is being wrapped, and refusals of envs that cannot work."""

from __future__ import annotations

import functools
import math
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import ale_py
import gymnasium as gym
import numpy as np

from ocperception.core.games import match_name, name_key
from ocperception.envs.foreign.hackatari import let_through
from ocperception.envs.foreign.ocatari import base_env, ocatari_of
from ocperception.envs.foreign.registered import gives_frames, is_registered

IMPORT_HINT = "import the module that registers it (in a command: ocperception --import MODULE COMMAND)"


@functools.cache
def _ale_games() -> list[str]:
    return [spec.name for spec in gym.registry.values() if spec.namespace == "ALE"]


def resolve_game(name: str) -> str:
    """ALE's spelling of a game: `"ms_pacman"` gives `"MsPacman"`. A name stands for the game's `-v5`.

    Args:
        name: In any spelling.
    """
    if is_registered(name):
        raise ValueError(f"This needs Atari's emulator or its RAM, which {name} lacks. Name an ALE game, such as Pong.")
    game = match_name(name, _ale_games())
    if re.search(r"(?i)(-v[^5]|(noframeskip|deterministic)-v5)\s*$", str(name)):
        raise ValueError(
            f"{name} has other dynamics than ALE/{game}-v5, which would be played. Write {game!r} for those, or make "
            "the env with gym.make and wrap it yourself."
        )
    return game


def resolve_env(name: str) -> str:
    """The id of a registered env, or else as `resolve_game`.

    Args:
        name: An id, or an ALE game in any spelling.
    """
    if is_registered(name):
        return name
    if re.search(r"-v\d+$", str(name)) and not is_ale_game(name):
        raise ValueError(f"Unknown game {name!r}. Check its spelling, and {IMPORT_HINT}.")
    return resolve_game(name)


def is_ale_game(name: str) -> bool:
    """Whether a name spells an ALE game. Gymnasium's own `Blackjack-v1` does not.

    Args:
        name: Any name, id or path.
    """
    return not is_registered(name) and name_key(name[:100]) in map(name_key, _ale_games())


def layers(env: gym.Env) -> Iterator[gym.Env]:
    """An env's wrappers from the outside in, and then the env itself. OCAtari's env counts as a wrapper.

    Args:
        env: Any env.
    """
    while isinstance(env, gym.Wrapper) or ocatari_of(env):
        yield env
        env = env.env if isinstance(env, gym.Wrapper) else env._env  # type: ignore[attr-defined]
    yield env


def _stated_skip(layer: gym.Env) -> int:
    """The steps that a wrapper says it takes for each of its own, under one of the usual names."""
    if isinstance(layer, ale_py.AtariEnv) or (ocatari_of(layer) is layer and "step_modifs" not in vars(layer)):
        return 1
    stated = (vars(layer).get(name) for name in ("_skip", "skip", "frame_skip", "_frame_skip", "_frameskip"))
    return next((skip for skip in stated if isinstance(skip, int)), 1)


@dataclass(frozen=True)
class AtariSetup:
    """How an ALE env was made.

    Args:
        game: As ALE spells it.
        frame_skip: Emulator frames a step, or the range of a random number of them.
        mode: None at the game's default.
        difficulty: None at the game's default.
    """

    game: str
    frame_skip: int | tuple[int, int]
    mode: int | None
    difficulty: int | None

    @classmethod
    def of(cls, env: gym.Env) -> AtariSetup | None:
        """An env's set-up, or None if it is not an ALE game.

        Args:
            env: With all its wrappers.
        """
        base = base_env(env)
        if not isinstance(base, ale_py.AtariEnv):
            return None
        mode, difficulty, skip = base._game_mode, base._game_difficulty, base._frameskip
        if ocatari_of(env) is not None:
            state = base.ale.cloneState()  # HackAtari sets these two on the emulator, past ALE's env.
            mode, difficulty = state.getCurrentMode() or None, state.getDifficulty()
        if isinstance(skip, int):
            skip *= math.prod(map(_stated_skip, layers(env)))
        is_default = mode == base.ale.getAvailableModes()[0]
        return cls(resolve_game(base._game), skip, None if is_default else mode, difficulty or None)

    def __str__(self) -> str:
        return f"{self.game} with {', '.join([f'frameskip={self.frame_skip}', *self.departures()])}"

    @property
    def variant(self) -> dict[str, int]:
        """The `gym.make` keywords that make it differ from the default game."""
        return {name: int(value) for name in ("mode", "difficulty") if (value := getattr(self, name)) is not None}

    def departures(self, frame_skip: int | None = None, variant: Mapping[str, int] | None = None) -> list[str]:
        """What differs from the expected set-up, as `gym.make` keywords.

        Args:
            frame_skip: The expected one; None for any.
            variant: The expected mode and difficulty; None for the default game.
        """
        own, other = self.variant, variant or {}
        found = [f"{name}={own.get(name, 'default')}" for name in {**own, **other} if own.get(name) != other.get(name)]
        if frame_skip is not None and self.frame_skip != frame_skip:
            found.append(f"frameskip={self.frame_skip}")
        return found


def warn_once(concerns: list[str]) -> None:
    """One warning for all that is unusual about a set-up, pointing at the user's call.

    Args:
        concerns: Whole sentences. Without any, there is no warning.
    """
    if concerns:
        let_through(UserWarning, concerns[0])
        warnings.warn(" ".join(concerns), UserWarning, stacklevel=3)


def check_single_env(env: Any) -> None:
    """Refuse anything but one Gymnasium env that has no object wrapper yet.

    Args:
        env: What the user passed.
    """
    if not isinstance(env, gym.Env):
        raise TypeError(
            f"Expected one Gymnasium env, such as gym.make('ALE/Pong-v5'); got {type(env).__name__}. "
            "For a vector env, wrap each env inside it, or use MOCVectorWrapper (Gymnasium) or VecMOCWrapper (SB3)."
        )
    for layer in layers(env):
        if hasattr(type(layer), "observe_objects"):
            raise ValueError(
                f"This env already gives object vectors through {type(layer).__name__}. Apply one object wrapper, "
                "to the plain env; make_env has applied one already."
            )


def check_frames(env: gym.Env, frame_size: tuple[int, int]) -> None:
    """Refuse an env whose observations are not whole uint8 RGB frames.

    Args:
        env: The env to be wrapped.
        frame_size: The expected height and width.
    """
    space = env.observation_space
    if isinstance(space, gym.spaces.Box) and space.shape == (*frame_size, 3) and space.dtype == np.uint8:
        return
    if (holder := ocatari_of(env)) is not None and holder.obs_mode != "ori":
        fix = f"Make the {type(holder).__name__} env with obs_mode='ori'."
    elif getattr(base_env(env), "_obs_type", "rgb") != "rgb":
        fix = "Make the env with obs_type='rgb', the default."
    elif getattr(env.unwrapped, "sound_obs", False) and isinstance(space, gym.spaces.Dict):
        fix = "Make the env without sound_obs=True."
    elif gives_frames(env) and AtariSetup.of(env) is None:
        fix = "A bundle reads frames of one size. Train one for this env with: ocperception train ID --out DIR"
    elif isinstance(env, gym.wrappers.AddRenderObservation) and isinstance(space, gym.spaces.Dict):
        fix = "Give AddRenderObservation render_only=True."
    elif env.unwrapped.observation_space != space:
        names = [
            type(layer).__name__
            for layer in layers(env)
            if isinstance(layer, gym.Wrapper) and layer.observation_space != layer.env.observation_space
        ]
        fix = (
            f"Remove {', '.join(dict.fromkeys(names))}: wrap the plain env, with no grey-scaling, resizing, stacking "
            "or rescaling of frames (AtariWrapper does these). To stack object vectors, do so outside this wrapper."
        )
    elif _holds_frames(space):
        fix = "Pick the frame out of each observation with gymnasium.wrappers.TransformObservation first."
    elif len(space.shape or ()) < 3:
        fix = "Make the env with render_mode='rgb_array', and wrap it in gymnasium.wrappers.AddRenderObservation first."
    else:
        fix = "Use an env with such frames, or a schema with this env's frame_size."
    raise ValueError(f"Expected uint8 RGB frames of shape {(*frame_size, 3)}; got {_describe(space)}. {fix}")


def check_vector_frames(space: gym.Space, frame_size: tuple[int, int]) -> None:
    """Refuse a vector env whose envs do not give whole uint8 RGB frames.

    Args:
        space: The observation space of one env.
        frame_size: The expected height and width.
    """
    shape = (*frame_size, 3)
    if space.shape not in (shape, (1, *shape), (3, *frame_size)) or space.dtype != np.uint8:
        raise ValueError(
            f"Expected uint8 RGB frames of shape {shape} from each env; got {_describe(space)}. Use plain envs, with "
            "no object wrapper, sound_obs, grey-scaling, resizing or stacking. ALE's native vector env needs "
            f"img_height={shape[0]}, img_width={shape[1]}, grayscale=False, stack_num=1, maxpool=False. EnvPool needs "
            "the same size, gray_scale=False and stack_num=1."
        )


def _holds_frames(space: gym.Space) -> bool:
    return isinstance(space, gym.spaces.Dict) and any(len(part.shape or ()) == 3 for part in space.values())


def _describe(space: gym.Space) -> str:
    if isinstance(space, gym.spaces.Dict):
        return f"a dict of {', '.join(map(str, space.keys()))}"
    return type(space).__name__ if space.shape is None else f"{space.dtype} of shape {space.shape}"
