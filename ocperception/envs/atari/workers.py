"""Reaches the envs inside a vector env, which may live in other processes, for their set-up and their frames."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.envs.atari.frames import FrameFinder, FramesUnavailable
from ocperception.envs.atari.inspection import AtariSetup
from ocperception.envs.atari.tap import Listener
from ocperception.envs.foreign.ocatari import in_gymnasium_order, keep_variant, ocatari_of

_APPLY = "_ocperception_apply"
# A vector env can only call its envs' methods. A worker imports this module on unpickling one of its functions.
setattr(gym.Env, _APPLY, lambda env, function, *arguments: function(env, *arguments))


class Workers:
    """The envs of a Gymnasium or SB3 vector env.

    Args:
        call: Calls a method of each env, by its name.
        is_wrapped: Whether vector wrappers, which might change the frames, lie between the envs and the caller.
    """

    def __init__(self, call: Callable[..., Sequence[Any]], is_wrapped: bool) -> None:
        self._call, self._is_wrapped, self._is_needed = call, is_wrapped, False
        setups, modes = zip(*call(_APPLY, _inspect), strict=True)
        if unfit := set(modes) - {"ori"}:
            raise ValueError(f"Make OCAtari's or HackAtari's envs with obs_mode='ori', not {unfit.pop()!r}.")
        self.setup, self.knows_frame_skip = _the_one(setups), True

    def listen(self, count: int) -> None:
        """Have each env keep the last `count` frames behind its observations."""
        are_needed, are_known = zip(*self._call(_APPLY, _listen, count, self._is_wrapped), strict=True)
        self._is_needed, self.knows_frame_skip = any(are_needed), all(are_known)

    def fetch(self) -> None:
        """After each step or reset of the vector env."""
        self._kept = self._call(_APPLY, _kept) if self._is_needed else ()
        for kept in self._kept:
            if isinstance(kept, Exception):
                raise kept
        if not self.knows_frame_skip and all(setups := self._call(_APPLY, _final_setup)):
            # They may differ, as under a random repeat. Each env's frames are found all the same.
            self.setup, self.knows_frame_skip = setups[0], True

    def behind(self, envs: np.ndarray, observations: np.ndarray, are_first: np.ndarray) -> np.ndarray:
        """(envs, count, H, W, 3): the frames behind observations of the latest fetch."""
        if not self._is_needed:
            return observations[:, None]
        found = []
        for env, observation, is_first in zip(envs.tolist(), observations, are_first.tolist(), strict=True):
            frames, checksum = self._kept[env]["reset" if is_first else "step"]
            is_changed = self._is_wrapped and checksum != _checksum(observation)
            if is_changed and frames is not None:
                raise FramesUnavailable(
                    "A vector wrapper changes the observations, which cannot be repeated on the single frames behind "
                    "them. They are needed, since max-pooling doubles moving sprites and a frame skip hides "
                    "flickering ones. Make that change in each env instead, with a gymnasium.ObservationWrapper."
                )
            found.append(observation[None] if frames is None else frames)
        return np.array(found)

    def __getstate__(self) -> dict[str, Any]:
        """The envs' listeners carry their games into a copy."""
        return vars(self) | {"_listeners": self._call(_APPLY, _Keeper.on)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _listeners=None)


def _the_one(setups: Sequence[AtariSetup | None]) -> AtariSetup | None:
    for index, setup in enumerate(setups):
        if setup != setups[0]:
            raise ValueError(
                f"A vector wrapper reads all its envs alike, but env 0 is {setups[0] or 'no ALE game'} and env {index} "
                f"is {setup or 'no ALE game'}. Wrap each env in MOCObjectWrapper, or use one vector env for each kind."
            )
    return setups[0]


class _Keeper(Listener):
    """On a worker's outermost env. It keeps a step's frames until they are fetched, also past an automatic reset."""

    finder: FrameFinder
    holder: Any
    wants_checksums: bool
    kept: Any

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self._own_step(action)
        if self.holder is not None:
            terminated, truncated = in_gymnasium_order(self.holder, terminated, truncated)
        self._keep("step", observation)
        return observation, reward, terminated, truncated, info

    def reset(self, **kwargs: Any) -> Any:
        result = self._own_reset(**kwargs)
        self._keep("reset", result[0])
        return result

    def _keep(self, event: str, observation: np.ndarray) -> None:
        if not self.finder.is_needed or isinstance(self.kept, Exception):
            return
        try:
            frames = self.finder.behind(observation, event == "reset")
        except FramesUnavailable as error:  # Raised here, it would end the worker, and SB3 would lose the message.
            self.kept = error
            return
        is_whole = len(frames) == 1 and np.array_equal(frames.ravel(), np.ravel(observation))
        self.kept[event] = None if is_whole else frames, self.wants_checksums and _checksum(observation)


def _checksum(observation: np.ndarray) -> int:
    return zlib.crc32(np.ascontiguousarray(observation).data)


def _inspect(env: gym.Env) -> tuple[AtariSetup | None, str]:
    return AtariSetup.of(env), getattr(ocatari_of(env), "obs_mode", "ori")


def _listen(env: gym.Env, count: int, wants_checksums: bool) -> tuple[bool, bool]:
    keep_variant(env)
    finder = FrameFinder(env, count)
    vars(_Keeper.on(env)).update(finder=finder, holder=ocatari_of(env), wants_checksums=wants_checksums)
    _kept(env)
    return finder.is_needed, finder.knows_frame_skip


def _kept(env: gym.Env) -> Any:
    keeper = _Keeper.on(env)
    kept, keeper.kept = getattr(keeper, "kept", None), dict.fromkeys(("step", "reset"), (None, 0))
    return kept


def _final_setup(env: gym.Env) -> AtariSetup | None:
    finder = _Keeper.on(env).finder
    return finder.setup if finder.knows_frame_skip else None
