"""What FallingDigit and Forager share: sprites on a background that each episode draws anew."""

import functools
import os
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from ocperception.agents.tasks.pictures import make_backgrounds, stamp

_BACKGROUNDS = 100
Sprite = tuple[np.ndarray, tuple[int, int, int], int, int]
"""Ink, colour, `x`, `y`."""


class GridGame(gym.Env):
    """`info["boxes"]` holds the true boxes, the player's first."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 8}  # type: ignore[misc]

    def __init__(self, side: int, actions: int, background: str | os.PathLike[str], render_mode: str | None) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode must be None or 'rgb_array'; got {render_mode!r}")
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Box(0, 255, (side, side, 3), np.uint8)
        self.action_space = gym.spaces.Discrete(actions)
        self._backgrounds = _shared_backgrounds(os.fspath(background), side)

    def _deal(self) -> None:
        """Set up an episode."""
        raise NotImplementedError

    def _move(self, action: int) -> tuple[float, bool]:
        """The reward, and whether the board is cleared."""
        raise NotImplementedError

    def _sprites(self) -> list[Sprite]:
        raise NotImplementedError

    def scripted_values(self) -> np.ndarray:
        """How good each action is, by a script that reads the game's state."""
        raise NotImplementedError

    def _scenery(self) -> np.ndarray:
        return self._background.copy()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._background = self._backgrounds[self.np_random.integers(len(self._backgrounds))]
        self._deal()
        return self._draw()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise ValueError(f"The action must be in {self.action_space}; got {action!r}")
        reward, cleared = self._move(int(action))
        frame, info = self._draw()
        return frame, reward, cleared, False, info

    def _draw(self) -> tuple[np.ndarray, dict[str, Any]]:
        frame = self._scenery()
        return frame, {"boxes": np.array([stamp(frame, *sprite) for sprite in self._sprites()], np.float32)}

    def render(self) -> Any:
        return self._draw()[0] if self.render_mode else None


@functools.lru_cache(maxsize=4)
def _shared_backgrounds(source: str, side: int) -> np.ndarray:
    return make_backgrounds(source, "train", side, _BACKGROUNDS)
