"""Finds the single frames behind an observation, which a frame skip has dropped or a wrapper has pooled."""

import copy
from dataclasses import replace
from itertools import islice
from typing import Any

import ale_py
import gymnasium as gym
import numpy as np

from ocperception.envs.atari.inspection import AtariSetup, layers
from ocperception.envs.atari.tap import EmulatorTap, Listener, OutputTap
from ocperception.envs.foreign.ocatari import base_env

_HARMLESS = ("gymnasium.wrappers.common", "stable_baselines3.common.monitor")
"""Modules whose wrappers step once and pass the observation on."""
_HARMLESS_STEPS = (gym.Wrapper.step, gym.ActionWrapper.step, gym.RewardWrapper.step)


class FramesUnavailable(ValueError):
    """The frames behind an observation are needed, and a wrapper has put them out of reach."""


class FrameFinder:
    """Gives the last `count` frames behind each observation, as the wrappers in between would show them.

    No wrapper is known by name: each is judged, step by step, by what went in and what came out.

    Args:
        env: With all its wrappers.
        count: More than one where sprites take turns. Only an ALE game has such frames.
    """

    def __init__(self, env: gym.Env, count: int) -> None:
        self._env, self.setup = env, AtariSetup.of(env)
        self.count = count if self.setup else 1
        changing = [layer for layer in layers(env) if _may_change_frames(layer)][::-1]
        may_skip = any(not isinstance(layer, gym.ObservationWrapper) for layer in changing)
        self._emulator = EmulatorTap.on(base_env(env)) if self.setup else None
        self._stages = [_Stage(layer, self._emulator) for layer in changing]
        self._has_converter = any(_converts(layer) for layer in layers(env))
        if self._emulator and self.count > 1:
            self._emulator.keep(self.count)
        self._is_direct = self.count > 1 and not (self._stages or self._has_converter)
        self.is_needed = bool(self._stages) or self.count > 1
        """Otherwise the observation is the one frame."""
        self.knows_frame_skip = not (may_skip and self.setup and self.setup.frame_skip == 1)
        """Otherwise a wrapper may yet turn out to repeat actions, and `setup` is final after the first step."""

    @property
    def is_plain(self) -> bool:
        """Whether each step draws all `count` frames, and its observation passes from ALE through nobody's hands."""
        if self._emulator is None or self._stages or self._has_converter or not self._emulator.is_alone:
            return False
        *wrappers, base = layers(self._env)
        draws_all = base is self._emulator.env and isinstance(base._frameskip, int) and base._frameskip >= self.count
        return draws_all and not any("step" in vars(layer) for layer in wrappers)

    def behind(self, observation: np.ndarray, is_first: bool = False) -> np.ndarray:
        """(count, H, W, 3), in the order of time. An episode's first frame stands for those before it."""
        if not self.is_needed:
            return observation[None]
        if self._is_direct and not is_first and (block := self._emulator.block(self.count)) is not None:  # type: ignore[union-attr]
            return block
        frames, is_every_frame = self._drawn(observation, is_first)
        for stage in self._stages:
            frames = stage.carry(frames, self.count, is_every_frame)
            is_every_frame &= stage.gave.repeats == 1
        if is_first and self._stages and not np.array_equal(observation, self._stages[-1].gave.outputs[-1]):
            frames = [_frame(observation)]  # A wrapper has made its own start.
        if not self.knows_frame_skip and self.setup and not is_first:
            skip = int(np.prod([stage.gave.repeats for stage in self._stages]))
            self.setup, self.knows_frame_skip = replace(self.setup, frame_skip=skip), True
        return np.array(frames[:1] * (self.count - len(frames)) + frames)

    def _drawn(self, observation: np.ndarray, is_first: bool) -> tuple[list[np.ndarray], bool]:
        """The frames under all stages, and whether the lowest stage is given each of them."""
        given = self._stages[0].given.outputs[-1] if self._stages else observation
        if self._emulator is None or self.count == 1:
            return [given], False
        self._emulator.catch_up()
        screens = list(self._emulator.screens)[-self.count :]
        if self._has_converter and not np.array_equal(given, screens[-1]):
            if not (is_first or _is_blank(given)):
                raise _unavailable("A wrapper that makes frames of other observations")
            return [given], False
        return screens, self._emulator.env._frameskip == 1

    def forget(self) -> None:
        """After a jump in time."""
        for stage in self._stages:
            stage.given.outputs.clear()
            stage.gave.outputs.clear()


def _may_change_frames(layer: gym.Env) -> bool:
    inner = _inner(layer)
    if inner is None or len(inner.observation_space.shape or ()) != 3:
        return False
    return type(layer).step not in _HARMLESS_STEPS and type(layer).step.__module__ not in _HARMLESS


def _converts(layer: gym.Env) -> bool:
    """Such as the `TransformObservation` that picks the picture out of a dictionary."""
    inner = _inner(layer)
    return (
        inner is not None and len(inner.observation_space.shape or ()) != len(layer.observation_space.shape or ()) == 3
    )


def _inner(layer: gym.Env) -> Any:
    return next(islice(layers(layer), 1, None), None)


class _Stage:
    """One wrapper that may change the frames."""

    def __init__(self, layer: gym.Env, emulator: EmulatorTap | None) -> None:
        self.given, self.gave = OutputTap.on(_inner(layer)), OutputTap.on(layer)
        self.gave.inner = self.given
        self.given.base = self.gave.base = emulator and emulator.env
        self._layer, self._copy = layer, None

    def carry(self, frames: list[np.ndarray], count: int, is_every_frame: bool) -> list[np.ndarray]:
        """From the last frames behind its input to those behind its output.

        `is_every_frame` says that it has been given each of them.
        """
        given, gave, skips = self.given.outputs, self.gave.outputs, self.gave.repeats > 1
        output, is_at_edge = _frame(gave[-1]), self.gave.was_reset or self.gave.has_ended
        if self.gave.goes_around:
            screen = self.gave.base.ale.getScreenRGB()
            is_plain = output.shape == screen.shape and (self.gave.has_ended or (output >= screen).all())
            if is_plain and (count == 1 or len(frames) == count or is_at_edge):
                return [*frames[:-1], screen]
            if count == 1 or is_at_edge:
                return [output]
            raise FramesUnavailable(
                f"{type(self._layer).__name__} drives the emulator itself, past the env that it wraps, so the frames "
                "that it skips are out of reach, and this game draws some objects only in those. Let it call "
                "self.env.step, or use gymnasium.wrappers.MaxAndSkipObservation."
            )
        # A pooling wrapper that an episode's end has cut short gives whatever its buffer held.
        if np.array_equal(output, given[-1]) or (skips and self.gave.has_ended) or _is_pooled(output, given, skips):
            return frames
        if not skips and (is_every_frame or (count == 1 and np.array_equal(frames[-1], given[-1]))):
            return [_frame(own) for own in gave][-len(frames) :]
        if not _is_blank(output) and self._can_repeat(given[-1], output):
            return [self._transformed(frame) for frame in frames]
        if is_at_edge or _is_blank(output):
            return [output]
        raise _unavailable(type(self._layer).__name__)

    def _can_repeat(self, given: np.ndarray, output: np.ndarray) -> bool:
        """Whether a copy of the wrapper does the same. Further calls would disturb the original's state."""
        if self._copy and np.array_equal(self._transformed(given), output):
            return True
        if not isinstance(self._layer, gym.ObservationWrapper):
            return False
        self._copy = _copy_of(self._layer)  # Its settings may have changed, at a reset or by the user's hand.
        return self._copy is not None and np.array_equal(self._transformed(given), output)

    def _transformed(self, frame: np.ndarray) -> np.ndarray:
        wrapper: Any = self._copy
        generator = wrapper.np_random.bit_generator  # It is the game's, so a draw here must leave no trace.
        state = generator.state
        frame = wrapper.observation(frame.copy())  # Some draw into the frame that they are given.
        generator.state = state
        return frame


def _frame(observation: np.ndarray) -> np.ndarray:
    """A stack of one is a frame."""
    return observation.reshape(observation.shape[-3:])


def _is_blank(frame: np.ndarray) -> bool:
    """Then the agent is meant to see nothing."""
    return bool(frame.min() == frame.max())


def _is_pooled(output: np.ndarray, frames: Any, skips: bool) -> bool:
    """Mostly the maximum of the last two, but any blend of skipped frames counts."""
    if len(frames) < 2 or output.shape != frames[-1].shape:
        return False
    if np.array_equal(output, np.maximum(frames[-2], frames[-1])):
        return True
    return skips and bool((np.min(frames, axis=0) <= output).all() and (output <= np.max(frames, axis=0)).all())


def _copy_of(wrapper: gym.ObservationWrapper) -> Any:
    """It shares the env. None if the wrapper holds a lock or a file."""
    held = (own for own in vars(wrapper).values() if isinstance(own, Listener | ale_py.ALEInterface))
    try:
        return copy.deepcopy(wrapper, {id(own): own for own in (*layers(wrapper.env), *held)})
    except (TypeError, RuntimeError, copy.Error):
        return None


def _unavailable(wrapper: str) -> FramesUnavailable:
    return FramesUnavailable(
        f"{wrapper} changes the observation in a way that cannot be repeated on the single frames behind it. They are "
        "needed, since max-pooling doubles moving sprites and a frame skip hides flickering ones. Apply the change "
        "before frames are skipped: make the env with frameskip=1, wrap it in a wrapper that only changes frames, and "
        "then in gymnasium.wrappers.MaxAndSkipObservation. Or apply it to the vector, outside the object wrapper."
    )
