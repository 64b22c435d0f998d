"""A pixel's colour as one number."""

import numpy as np

from ocperception.kernels.compiling import subkernel


@subkernel
def color_at(frame: np.ndarray, row: int, column: int) -> int:
    """As 0xRRGGBB."""
    y, x = np.uint64(row), np.uint64(column)  # Which spares the test for negative indices.
    return np.int64(frame[y, x, 0]) << 16 | np.int64(frame[y, x, 1]) << 8 | np.int64(frame[y, x, 2])  # type: ignore
