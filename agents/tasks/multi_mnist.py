"""Pictures of a few coloured digits, whose sum is to be told."""

import colorsys
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocperception.agents.tasks.pictures import Split, load_digit_images, make_backgrounds, stamp
from ocperception.core.checks import MAX_SEED, check_int

SIDE = 54
MAX_DIGITS = 5
_DIGIT = 14
_BACKGROUND_DETAIL = 32
"""That of CIFAR's pictures."""
_BACKGROUNDS = 2000


@dataclass(frozen=True)
class MultiMNIST:
    frames: np.ndarray
    """uint8 RGB (N, 54, 54, 3)"""
    sums: np.ndarray
    boxes: list[np.ndarray]
    """Each frame's true boxes."""


def multi_mnist(
    size: int,
    counts: Sequence[int] = (1, 2, 3),
    *,
    split: Split = "train",
    background: str | os.PathLike[str] = "photo",
    digits: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> MultiMNIST:
    """`size` pictures, each with one of `counts` digits. The splits share neither digits nor backgrounds."""
    check_int("size", size, 1, 200_000)
    check_int("the number of counts", len(counts), 1, MAX_DIGITS)
    if split not in ("train", "test"):
        raise ValueError(f"split must be train or test; got {split!r}")
    counts = [check_int("a count of digits", count, 1, MAX_DIGITS) for count in counts]
    rng = np.random.default_rng(check_int("seed", seed, 0, MAX_SEED))
    inks, values = load_digit_images(digits and os.fspath(digits), split, _DIGIT)  # type: ignore[arg-type]
    backgrounds = make_backgrounds(os.fspath(background), split, SIDE, min(size, _BACKGROUNDS), _BACKGROUND_DETAIL)
    frames, sums, boxes = backgrounds[rng.integers(len(backgrounds), size=size)], [], []
    for frame in frames:
        chosen = rng.integers(len(inks), size=rng.choice(counts))
        colors = [tuple(int(255 * part) for part in colorsys.hsv_to_rgb(rng.random(), 1, 1)) for _ in chosen]
        placed = zip(inks[chosen], colors, _corners(len(chosen), rng), strict=True)
        boxes.append(np.array([stamp(frame, ink, color, x, y) for ink, color, (x, y) in placed], np.float32))
        sums.append(values[chosen].sum())
    return MultiMNIST(frames, np.array(sums), boxes)


def _corners(count: int, rng: np.random.Generator) -> np.ndarray:
    """Of squares that do not overlap."""
    while True:
        tries = rng.integers(SIDE - _DIGIT + 1, size=(64, count, 2))
        overlaps = (np.abs(tries[:, :, None] - tries[:, None]) < _DIGIT).all(axis=3).sum(axis=(1, 2))
        if overlaps.min() == count:
            return tries[overlaps.argmin()]
