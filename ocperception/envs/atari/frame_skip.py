"""Frame skipping outside the emulator, which keeps the frame before the last in view."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from ocperception.core.checks import check_int


def emulate(base: Any, action: Any) -> float:
    """Give the bare ALE env an action, past all wrappers and without fetching a picture if possible."""
    return base.step(action)[1] if base.continuous else base.ale.act(base._action_set[action])


class FrameSkip(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Repeats each action on an ALE env made with `frameskip=1`, exactly as ALE's own skip does."""

    def __init__(self, env: gym.Env, frame_skip: int) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, frame_skip=frame_skip)
        gym.Wrapper.__init__(self, env)
        self.frame_skip = check_int("frameskip", frame_skip, 1, 1000)
        self.previous_frame: np.ndarray | None = None
        """The emulator frame before the latest observation; None after a reset."""
        self.latest_frame: np.ndarray | None = None

    @property
    def last_frames(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The last two emulator frames; None after a reset."""
        if self.previous_frame is None or self.latest_frame is None:
            return None
        return self.previous_frame, self.latest_frame

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self.previous_frame = None
        self.latest_frame, info = self.env.reset(seed=seed, options=options)
        return self.latest_frame.copy(), info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        # Skipped frames bypass the inner wrappers, so that a time limit counts agent steps.
        base: Any = self.env.unwrapped
        skipped_reward = 0.0
        for _ in range(self.frame_skip - 1):
            skipped_reward += emulate(base, action)
        self.previous_frame = base.ale.getScreenRGB() if self.frame_skip > 1 else self.latest_frame
        self.latest_frame, reward, terminated, truncated, info = self.env.step(action)
        # A copy, since a wrapper further out may draw into it.
        return self.latest_frame.copy(), skipped_reward + float(reward), terminated, truncated, info
