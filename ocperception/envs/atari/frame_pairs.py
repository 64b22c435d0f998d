"""Finds the two emulator frames behind an observation, which a skipping wrapper has pooled or cut to one."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.envs.atari.frame_skip import FrameSkip
from ocperception.envs.atari.inspection import AtariSetup, is_max_pool, layers, warn_once
from ocperception.envs.foreign.ocatari import FrameTap, own_frame_skip

POOL_BUFFER = "_obs_buffer"
"""Where SB3's `MaxAndSkipEnv`, Gymnasium's `MaxAndSkipObservation` and their copies keep the frames that they pool."""
Frames = tuple[np.ndarray, ...]
"""What the detector looks at in one step: one frame, or two in the order of time."""
Batch = tuple[slice | list[int], np.ndarray, np.ndarray | None]
"""Which of several observations, their last frames, and the frames before those."""
_POOLED_IN_PLACE = (
    "AtariPreprocessing max-pools its frames, which doubles moving sprites, and a vector wrapper cannot undo that. "
    "Wrap each env in MOCObjectWrapper instead, which can."
)
_STRAY_STEPS = 3
"""In a row. A wrapper may replace a single observation, as when an episode ends."""


@dataclass
class Unpacker:
    """Takes a skipping wrapper's two frames in place of an observation, provided that it was made from them."""

    pooled: bool
    both: bool
    """Whether the earlier frame is wanted too."""
    transforms: Sequence[Any] = ()
    """The observation wrappers in between, from the inside out."""
    _strays: int = 0
    _warned: bool = False

    def __call__(self, observation: np.ndarray, pair: Sequence[np.ndarray] | None, after_reset: bool) -> Frames:
        if pair is None or (self._warned and self.transforms):
            return (observation,)
        made = np.maximum(pair[0], pair[1]) if self.pooled else pair[1]
        if not np.array_equal(self._transformed(made), observation):
            if not after_reset:
                self._note_stray()
            return (observation,)
        self._strays = 0
        latest = self._transformed(pair[1]).copy() if self.pooled else observation
        return (self._transformed(pair[0]), latest) if self.both else (latest,)

    def _transformed(self, frame: np.ndarray) -> np.ndarray:
        for wrapper in self.transforms:
            generator = wrapper.np_random.bit_generator  # It is the game's, so a draw here must leave no trace.
            state = generator.state
            frame = wrapper.observation(frame.copy())  # Some draw into the frame that they are given.
            generator.state = state
        return frame

    def _note_stray(self) -> None:
        self._strays += 1
        if self._strays == _STRAY_STEPS and not self._warned:
            self._warned = True
            harm = "Max-pooling doubles moving sprites" if self.pooled else "Flickering sprites are missed"
            concern = (
                f"{harm}, because a wrapper changes the frames after the frame skip in a way that cannot be repeated "
                "on single emulator frames. Apply that wrapper before the one that skips frames, or make it a "
                "gymnasium.ObservationWrapper without randomness, under MOCObjectWrapper."
            )
            warn_once([concern])


class FramePairs:
    """For one env, through any wrappers that lie between the skipping one and the caller."""

    def __init__(self, env: gym.Env, flickers: bool) -> None:
        self._skipper: Any = None
        between: list[gym.Env] = []
        pooled = False
        for layer in layers(env):
            if is_max_pool(layer) or (flickers and isinstance(layer, FrameSkip)):
                self._skipper, pooled = layer, is_max_pool(layer)
                break
            if own_frame_skip(layer) > 1:  # HackAtari.
                pooled = bool(vars(layer).get("dopamine_pooling"))
                self._skipper = FrameTap.on(layer) if flickers or pooled else None
                break
            between.append(layer)
        inner = AtariSetup.of(self._skipper.env) if is_max_pool(self._skipper) else None
        self.sees_two_frames = flickers and self._skipper is not None and (inner is None or inner.frame_skip == 1)
        # Copies, since a transform may have a state that further calls would disturb.
        changing = [own for own in between[::-1] if self._skipper and isinstance(own, gym.ObservationWrapper)]
        try:
            transforms = [copy.deepcopy(own, {id(own.env): own.env}) for own in changing]
        except (TypeError, RuntimeError, copy.Error):  # It holds a file, say. If it changes frames, that will show.
            transforms = []
        self._unpack = Unpacker(pooled, self.sees_two_frames, transforms)
        self._is_direct = not between and not pooled

    @property
    def tap(self) -> FrameTap | None:
        """Of a HackAtari env whose frames arrive as it drew them."""
        return self._skipper if isinstance(self._skipper, FrameTap) and not self._unpack.transforms else None

    def behind(self, observation: np.ndarray, after_reset: bool) -> Frames:
        if self._skipper is None:
            return (observation,)
        pair = self._pair()
        return pair if self._is_direct and pair else self._unpack(observation, pair, after_reset)

    def _pair(self) -> Any:
        skipper = self._skipper
        if isinstance(skipper, FrameSkip | FrameTap):
            return skipper.last_frames
        if isinstance(skipper, gym.wrappers.AtariPreprocessing):  # It pools into the last frame's buffer.
            return skipper.obs_buffer[1], skipper.ale.getScreenRGB()
        return getattr(skipper, POOL_BUFFER)


class VectorFramePairs:
    """For envs that may live in other processes, where only attributes can be read."""

    ATTRIBUTES = (POOL_BUFFER, "_skip", "last_frames", "obs_buffer")

    def __init__(self, names: Sequence[str], get: Any, setup: AtariSetup | None, flickers: bool, count: int) -> None:
        """`names` are those of `ATTRIBUTES` that the envs have, and `get` gives one for all envs."""
        pooled = POOL_BUFFER in names
        if "obs_buffer" in names and (skip := get("frame_skip")[0]) > 1:
            warn_once([_POOLED_IN_PLACE])
            setup = setup and setup.skipping(skip)
        self._get, self.count = get, count
        self._name = POOL_BUFFER if pooled else "last_frames" if flickers and "last_frames" in names else None
        self.sees_two_frames = flickers and bool(self._name) and not (pooled and setup and setup.frame_skip != 1)
        self.setup = setup.skipping(get("_skip")[0]) if setup and pooled and "_skip" in names else setup
        self._unpackers = [Unpacker(pooled, self.sees_two_frames) for _ in range(count)]

    def behind(self, envs: np.ndarray, observations: Any, after_reset: np.ndarray) -> list[Batch]:
        """For the observations of `envs`: one batch, or two if only some of them have an earlier frame."""
        observations = np.asarray(observations)
        # ALE's native vector env adds an axis for its stack of one.
        observations = observations.reshape(len(envs), *observations.shape[-3:])
        if self._name is None:
            return [(slice(None), observations, None)]
        pairs = self._get(self._name)
        views = zip(envs.tolist(), observations, after_reset.tolist(), strict=True)
        frames = [self._unpackers[env](observation, pairs[env], first) for env, observation, first in views]
        batches: list[Batch] = []
        for count in set(map(len, frames)):
            rows = [row for row, own in enumerate(frames) if len(own) == count]
            previous = np.array([frames[row][0] for row in rows]) if count > 1 else None
            batches.append((rows, np.array([frames[row][-1] for row in rows]), previous))
        return batches
