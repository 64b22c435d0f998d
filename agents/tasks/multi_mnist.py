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
    """Pictures with their answers.

    Args:
        frames: uint8 RGB (N, 54, 54, 3).
        sums: Of each frame's digits.
        boxes: Each frame's true boxes.
    """

    frames: np.ndarray
    sums: np.ndarray
    boxes: list[np.ndarray]


def multi_mnist(
    size: int,
    counts: Sequence[int] = (1, 2, 3),
    *,
    split: Split = "train",
    background: str | os.PathLike[str] = "photo",
    digits: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> MultiMNIST:
    """Draw pictures of a few coloured digits.

    Args:
        size: How many pictures.
        counts: Each picture has one of these numbers of digits, from 1 to 5.
        split: "train" or "test". They share neither digits nor backgrounds.
        background: "photo", "black", or a folder of images or of CIFAR-10's binary files.
        digits: A folder of MNIST's files, in place of scikit-learn's digits.
        seed: Fixes the pictures.

    Returns:
        The frames, their sums and their boxes.

    Example:
        >>> pictures = multi_mnist(2, counts=(4,), background="black")
        >>> pictures.frames.shape, len(pictures.boxes[0])
        ((2, 54, 54, 3), 4)
    """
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
