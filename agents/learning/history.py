"""The frames of the steps so far, on disk, so that a new detector can learn from them and perceive them afresh."""

import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, SupportsFloat

import gymnasium as gym
import numpy as np

from ocperception.agents.set_q.budget import Budget
from ocperception.agents.training.job import Curve
from ocperception.envs.atari.frames import FrameFinder
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.evaluation.rollout.episodes import MAX_STEPS


class Entry(NamedTuple):
    """A step, but for its frames."""

    used: float
    """Of the budget, with this step."""
    number: int
    """0 after a reset."""
    action: int
    reward: float
    lives: int
    terminated: bool
    truncated: bool

    @property
    def is_last(self) -> bool:
        return self.terminated or self.truncated or self.number >= MAX_STEPS


_HEADER = struct.Struct("<dqqdq??Q")
"""An `Entry`, and the length of its frames."""


class History:
    """One file to which steps are appended. Of each frame it keeps the rows that differ from the frame before.

    Args:
        shape: Of a step's frames, (count, H, W, 3).
    """

    def __init__(self, path: Path, shape: tuple[int, ...]) -> None:
        path.touch()
        self._path, self.shape = path, shape
        self._latest = np.zeros((shape[1], shape[2] * 3), np.uint8)

    def add(self, entry: Entry, frames: np.ndarray) -> None:
        """An episode's first step must come first. It is stored whole."""
        rows = frames.reshape(len(frames), *self._latest.shape)
        changed = np.vstack([(rows[0] != self._latest).any(axis=1), (rows[1:] != rows[:-1]).any(axis=2)])
        changed[0] |= not entry.number
        self._latest[:], packed = rows[-1], zlib.compress(changed.tobytes() + rows[changed].tobytes(), 1)
        with self._path.open("ab") as file:
            file.write(_HEADER.pack(*entry, len(packed)) + packed)

    def cut(self, used: float) -> None:
        """Forget what came after a checkpoint, since those steps are played again."""
        os.truncate(self._path, max((end for entry, _, end in self._records() if entry.used <= used), default=0))

    def entries(self) -> list[Entry]:
        return [entry for entry, _, _ in self._records()]

    def curve(self) -> Curve:
        scores, score = [], 0.0
        for entry in self.entries():
            score = score + entry.reward if entry.number else 0.0
            if entry.is_last:
                scores.append((int(entry.used), score))
        return scores

    def __iter__(self) -> Iterator[tuple[Entry, np.ndarray]]:
        latest, flags = np.zeros_like(self._latest), self.shape[0] * self.shape[1]
        for entry, packed, _ in self._records():
            content = np.frombuffer(zlib.decompress(packed), np.uint8)
            rows, frames = content[flags:].reshape(-1, latest.shape[1]), np.empty(self.shape, np.uint8)
            for frame, changed in zip(frames, content[:flags].view(bool).reshape(len(frames), -1), strict=True):
                count = np.count_nonzero(changed)
                latest[changed], rows = rows[:count], rows[count:]
                frame[:] = latest.reshape(frame.shape)
            yield entry, frames

    def _records(self) -> Iterator[tuple[Entry, bytes, int]]:
        """With the place at which each ends. A kill may have torn the last."""
        with self._path.open("rb") as file:
            while len(header := file.read(_HEADER.size)) == _HEADER.size:
                *fields, length = _HEADER.unpack(header)
                if len(packed := file.read(length)) == length:
                    yield Entry(*fields), packed, file.tell()


class RecordedBudget(Budget):
    """A `Budget` that adds its steps to `history`. `env` gives frames, or is an object wrapper."""

    def __init__(self, env: gym.Env, limit: int, no_ops: int, history: History) -> None:
        super().__init__(env, limit, no_ops)
        self._finder = FrameFinder(env.env if isinstance(env, BaseObjectWrapper) else env, history.shape[0])
        self._history, self._number = history, -1

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if self._number < 0:
            self._history.cut(self.used)
        observation, info = super().reset(seed=seed, options=options)
        self._number = 0
        self._record(observation, 0, 0, False, False, info)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        outcome = super().step(action)
        self._number += 1
        self._record(outcome[0], int(action), *outcome[1:])
        return outcome

    def _record(
        self, observation: Any, action: int, reward: SupportsFloat, ended: bool, cut: bool, info: dict[str, Any]
    ) -> None:
        frame = self.env.frame if isinstance(self.env, BaseObjectWrapper) else observation
        entry = Entry(self.used, self._number, action, float(reward), int(info.get("lives", 0)), bool(ended), bool(cut))
        self._history.add(entry, self._finder.behind(frame, not self._number))
