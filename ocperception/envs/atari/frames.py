"""Finds the single frames behind an observation, which a frame skip has dropped or a wrapper has pooled."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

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
        self.setup = AtariSetup.of(env)
        self.count = count if self.setup else 1
        changing = [layer for layer in layers(env) if _may_change_frames(layer)][::-1]
        may_skip = any(not isinstance(layer, gym.ObservationWrapper) for layer in changing)
        self._stages = [_Stage(layer) for layer in changing if may_skip or self.count > 1]
        self._emulator = EmulatorTap.on(base_env(env)) if self.setup else None
        if self._emulator and self.count > 1:
            self._emulator.keep(self.count)
        self.is_needed = bool(self._stages) or self.count > 1
        """Otherwise the observation is the one frame."""
        self.knows_frame_skip = not (may_skip and self.setup and self.setup.frame_skip == 1)
        """Otherwise a wrapper may yet turn out to repeat actions, and `setup` is final after the first step."""

    def behind(self, observation: np.ndarray) -> np.ndarray:
        """(count, H, W, 3), in the order of time. At an episode's start, its first frame stands for those before."""
        if not self.is_needed:
            return observation[None]
        frames: Sequence[np.ndarray]
        if self._emulator and self.count > 1:
            frames, is_every_frame = self._emulator.screens, self._emulator.env._frameskip == 1
        else:
            frames, is_every_frame = [self._stages[0].given.outputs[-1]], False
        for stage in self._stages:
            frames = stage.carry(list(frames)[-self.count :], is_every_frame)
            is_every_frame &= stage.gave.repeats == 1
        if not self.knows_frame_skip and self.setup and not self._stages[-1].gave.was_reset:
            skip = int(np.prod([stage.gave.repeats for stage in self._stages]))
            self.setup, self.knows_frame_skip = replace(self.setup, frame_skip=skip), True
        if len(frames) != self.count:
            frames = [frames[max(index, 0)] for index in range(len(frames) - self.count, len(frames))]
        return np.array(frames)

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


def _inner(layer: gym.Env) -> Any:
    return next(islice(layers(layer), 1, None), None)


class _Stage:
    """One wrapper that may change the frames."""

    def __init__(self, layer: gym.Env) -> None:
        self.given, self.gave = OutputTap.on(_inner(layer)), OutputTap.on(layer)
        self.gave.inner, self._name = self.given, type(layer).__name__
        self._transform = _copy_of(layer) if isinstance(layer, gym.ObservationWrapper) else None

    def carry(self, frames: list[np.ndarray], is_every_frame: bool) -> list[np.ndarray]:
        """From the frames behind its latest input to those behind its latest output.

        `is_every_frame` says that it has been given each of them.
        """
        given, gave, skips = self.given.outputs, self.gave.outputs, self.gave.repeats > 1
        output = gave[-1].reshape(gave[-1].shape[-3:])  # A stack of one is a frame.
        if np.array_equal(output, given[-1]):
            return frames
        # A pooling wrapper that an episode's end has cut short gives whatever its buffer held.
        if (skips and self.gave.has_ended) or (not self._transform and _is_pooled(output, given, skips)):
            return frames
        if not skips and (is_every_frame or (len(frames) == 1 and np.array_equal(frames[0], given[-1]))):
            return [own.reshape(output.shape) for own in gave][-len(frames) :]
        if output.min() == output.max():  # The agent is meant to see nothing.
            return [output]
        if self._transform and np.array_equal(self._transformed(given[-1]), output):
            return [self._transformed(frame) for frame in frames]
        if self.gave.was_reset or self.gave.has_ended:
            return [output]
        raise FramesUnavailable(
            f"{self._name} changes the observation in a way that cannot be repeated on the single frames behind it. "
            "They are needed, since max-pooling doubles moving sprites and a frame skip hides flickering ones. Apply "
            f"the change before frames are skipped: make the env with frameskip=1, wrap it in a wrapper that only "
            "changes frames, and then in gymnasium.wrappers.MaxAndSkipObservation."
        )

    def _transformed(self, frame: np.ndarray) -> np.ndarray:
        generator = self._transform.np_random.bit_generator  # It is the game's, so a draw here must leave no trace.
        state = generator.state
        frame = self._transform.observation(frame.copy())  # Some draw into the frame that they are given.
        generator.state = state
        return frame


def _is_pooled(output: np.ndarray, frames: Any, skips: bool) -> bool:
    """Mostly the maximum of the last two, but any blend of skipped frames counts."""
    if len(frames) < 2 or output.shape != frames[-1].shape:
        return False
    if np.array_equal(output, np.maximum(frames[-2], frames[-1])):
        return True
    return skips and bool((np.min(frames, axis=0) <= output).all() and (output <= np.max(frames, axis=0)).all())


def _copy_of(wrapper: gym.ObservationWrapper) -> Any:
    """Further calls would disturb a transform that has a state. None if it holds a lock or a file."""
    shared = [wrapper.env, *(own for own in vars(wrapper).values() if isinstance(own, Listener))]
    try:
        return copy.deepcopy(wrapper, {id(own): own for own in shared})
    except (TypeError, RuntimeError, copy.Error):
        return None
