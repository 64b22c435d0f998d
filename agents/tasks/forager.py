"""A moth gathers pollen in a hedged garden."""

import os

import numpy as np

from ocperception.agents.tasks.grid_game import GridGame, Sprite
from ocperception.core.checks import check_int

_SIDE, _CELLS, _CELL, _MARGIN = 64, 12, 4, 8
"""The hedge makes the grid 14 cells wide."""
_MOVES = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])
_MOVE_COST = 0.01
_MOTH = 255 * np.array([[1, 0, 1], [1, 1, 1], [1, 0, 1]], np.uint8), (0, 255, 200)
_POLLEN = 255 * np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], np.uint8), (255, 0, 255)
_HEDGE = (30, 70, 40)
_VALUE_OF_A_MOVE = 0.2


class Forager(GridGame):
    """Actions: up, right, down, left. A dot of pollen gives +1, and every move costs 0.01.

    Args:
        dots: How many there are to gather; 1 to 100.
        background: "photo", "black", or a folder of images or of CIFAR-10's binary files.
        render_mode: None or "rgb_array".

    Example:
        >>> import gymnasium as gym
        >>> frame, info = gym.make("ocperception/Forager-v0", dots=5).reset(seed=0)
        >>> frame.shape, len(info["boxes"])
        ((64, 64, 3), 6)
    """

    def __init__(
        self, dots: int = 2, background: str | os.PathLike[str] = "photo", render_mode: str | None = None
    ) -> None:
        self._count = check_int("dots", dots, 1, 100)
        super().__init__(_SIDE, len(_MOVES), background, render_mode)

    def _deal(self) -> None:
        cells = np.column_stack(np.divmod(self.np_random.permutation(_CELLS**2)[: self._count + 1], _CELLS))
        self._moth, self._dots = cells[0], cells[1:]

    def _move(self, action: int) -> tuple[float, bool]:
        self._moth = (self._moth + _MOVES[action]).clip(0, _CELLS - 1)
        gathered = (self._dots == self._moth).all(axis=1)
        self._dots = self._dots[~gathered]
        return float(gathered.sum()) - _MOVE_COST, not len(self._dots)

    def _scenery(self) -> np.ndarray:
        frame, hedge, garden = super()._scenery(), slice(_MARGIN - _CELL, _CELL - _MARGIN), slice(_MARGIN, -_MARGIN)
        frame[hedge, hedge] = _HEDGE
        frame[garden, garden] = self._background[garden, garden]
        return frame

    def _sprites(self) -> list[Sprite]:
        corners = (_MARGIN + _CELL * np.vstack([self._moth, self._dots])).tolist()
        return [(*(_POLLEN if index else _MOTH), x, y) for index, (x, y) in enumerate(corners)]

    def scripted_values(self) -> np.ndarray:
        return -_VALUE_OF_A_MOVE * np.abs((self._moth + _MOVES)[:, None] - self._dots).sum(axis=2).min(axis=1)
