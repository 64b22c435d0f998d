"""What the kernels of the readings share."""

import numpy as np

from ocperception.kernels.compiling import subkernel

CELL_HEIGHT, CELL_WIDTH = 10, 8
"""Pixels of an Atari frame: about one sprite."""


@subkernel
def box_of(slots: np.ndarray, slot: int, margin: int, height: int, width: int) -> tuple[int, int, int, int]:
    """`x0, y0, x1, y1`, widened and then cut to the frame. It is empty if it lies outside."""
    x, y, half_width, half_height = slots[slot, 1], slots[slot, 2], slots[slot, 5] / 2, slots[slot, 6] / 2
    x0, y0 = min(max(round(x - half_width) - margin, 0), width), min(max(round(y - half_height) - margin, 0), height)
    x1, y1 = min(round(x + half_width) + margin, width), min(round(y + half_height) + margin, height)
    return x0, y0, max(x1, x0), max(y1, y0)
