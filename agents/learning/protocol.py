"""The game as Atari-100k has it, and the count of the steps that are taken in it."""

import math
from typing import Any, SupportsFloat

import ale_py
import gymnasium as gym
from stable_baselines3.common.atari_wrappers import NoopResetEnv

from ocperception.core.games import DEFAULT_FRAME_SKIP

_MAX_NO_OPS = 30
_MAX_FRAMES = 108_000


def make_protocol_env(game: str) -> gym.Env:
    """Single emulator frames: the minimal actions, none of them sticky, and up to 30 no-ops at the start."""
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    env = gym.make(f"ALE/{game}-v5", frameskip=1, repeat_action_probability=0.0, max_num_frames_per_episode=_MAX_FRAMES)
    has_no_op = env.get_wrapper_attr("get_action_meanings")()[0] == "NOOP"
    return NoopResetEnv(env, _MAX_NO_OPS) if has_no_op else env


class FrameSkip(gym.Wrapper):
    """Lets the emulator skip frames during a step, but not during the no-ops of a reset."""

    def __init__(self, env: gym.Env, frame_skip: int) -> None:
        super().__init__(env)
        self.frame_skip = frame_skip

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        base: Any = self.unwrapped
        base._frameskip = self.frame_skip
        try:
            return self.env.step(action)
        finally:
            base._frameskip = 1


class Playground:
    """Where a run plays: an ALE game under the protocol, or the user's env as it is.

    Args:
        frames: Gives one frame for each call of `step`.
        is_protocol: Whether it comes from `make_protocol_env`.
    """

    def __init__(self, frames: gym.Env, is_protocol: bool) -> None:
        self.frames, self.is_protocol = frames, is_protocol
        self.frames_a_step = DEFAULT_FRAME_SKIP if is_protocol else 1
        self.steps = FrameSkip(frames, self.frames_a_step) if is_protocol else frames
        """The env in which the agent acts."""

    @property
    def action_names(self) -> tuple[str, ...]:
        """ALE's; another env's actions are numbered."""
        if self.frames.has_wrapper_attr("get_action_meanings"):
            names = tuple(self.frames.get_wrapper_attr("get_action_meanings")())
            if len(names) == self.frames.action_space.n:  # type: ignore[attr-defined]
                return names
        return tuple(f"action {number}" for number in range(self.frames.action_space.n))  # type: ignore[attr-defined]


class BudgetSpent(Exception):
    """No further step may be taken."""


class Budget(gym.Wrapper):
    """Counts steps, and the no-ops of a reset too. It raises `BudgetSpent` rather than pass its limit.

    Args:
        env: Any env.
        limit: In the agent's steps.
        has_no_ops: Whether it is built on `make_protocol_env`.
        calls_a_step: Of `env.step`.
    """

    def __init__(self, env: gym.Env, limit: int, has_no_ops: bool = False, calls_a_step: int = 1) -> None:
        super().__init__(env)
        self._has_no_ops, self.limit, self._calls_a_step = has_no_ops, limit, calls_a_step
        self.used = 0.0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if self.used + self._has_no_ops * _MAX_NO_OPS / DEFAULT_FRAME_SKIP >= self.limit:
            raise BudgetSpent
        observation, info = self.env.reset(seed=seed, options=options)
        if self._has_no_ops:
            self.used += math.ceil(min(info["episode_frame_number"], _MAX_NO_OPS) / DEFAULT_FRAME_SKIP)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if self.used >= self.limit:
            raise BudgetSpent
        self.used += 1 / self._calls_a_step
        return self.env.step(action)
