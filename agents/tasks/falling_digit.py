"""Steer a falling digit onto the target that is nearest in value."""

import os

import numpy as np

from ocperception.agents.tasks.grid_game import GridGame, Sprite
from ocperception.agents.tasks.pictures import load_digit_images
from ocperception.core.checks import check_int

_SIDE, _CELLS, _CELL, _DIGIT = 128, 9, 14, 12
_FALLING, _TARGET = (255, 0, 0), (0, 255, 255)
_DETOUR_COST = 0.1
"""Of a column, in the script. Eight of them cost less than a step in value."""


class FallingDigit(GridGame):
    """Actions: left, straight, right. A landing gives +1 and removes the target if none is nearer, and else -1.

    Args:
        targets: Digits in the bottom row, all different; 1 to 9.
        background: "black", "photo", or a folder of images or of CIFAR-10's binary files.
        digits: A folder of MNIST's files, in place of scikit-learn's digits.
        render_mode: None or "rgb_array".

    Example:
        >>> import gymnasium as gym
        >>> frame, info = gym.make("ocperception/FallingDigit-v0", targets=9).reset(seed=0)
        >>> frame.shape, len(info["boxes"])
        ((128, 128, 3), 10)
    """

    def __init__(
        self,
        targets: int = 3,
        background: str | os.PathLike[str] = "black",
        digits: str | os.PathLike[str] | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._count = check_int("targets", targets, 1, _CELLS)
        super().__init__(_SIDE, 3, background, render_mode)
        images, values = load_digit_images(digits and os.fspath(digits), "train", _DIGIT)  # type: ignore[arg-type]
        self._inks = images[np.unique(values, return_index=True)[1]]

    def _deal(self) -> None:
        columns, values = (self.np_random.permutation(count)[: self._count].tolist() for count in (_CELLS, 10))
        self._targets = dict(zip(columns, values, strict=True))
        self._drop()

    def _drop(self) -> None:
        self._row, self._column, self._value = 0, int(self.np_random.integers(_CELLS)), int(self.np_random.integers(10))

    def _move(self, action: int) -> tuple[float, bool]:
        self._row, self._column = self._row + 1, min(max(self._column + action - 1, 0), _CELLS - 1)
        if self._row < _CELLS - 1:
            return 0.0, False
        gaps = {column: abs(value - self._value) for column, value in self._targets.items()}
        if right := self._column in gaps and gaps[self._column] == min(gaps.values()):
            del self._targets[self._column]
        self._drop()
        return 1.0 if right else -1.0, not self._targets

    def _sprites(self) -> list[Sprite]:
        cells = [(self._value, _FALLING, self._column, self._row)]
        cells += [(value, _TARGET, column, _CELLS - 1) for column, value in self._targets.items()]
        return [(self._inks[value], color, 2 + _CELL * x, 2 + _CELL * y) for value, color, x, y in cells]

    def scripted_values(self) -> np.ndarray:
        columns, values = np.array(list(self._targets.items())).T
        detours = np.abs(self._column + np.arange(-1, 2)[:, None] - columns)
        return -(np.abs(values - self._value) + _DETOUR_COST * detours).min(axis=1)
