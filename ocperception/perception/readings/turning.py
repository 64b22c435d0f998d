"""How far a shape has turned, from the moments of its pixels. That is far finer than its box can tell."""

import math

import numpy as np

from ocperception.core.schema import FASTEST_SPIN, SPIN_UNIT
from ocperception.kernels.compiling import step_kernel, subkernel
from ocperception.perception.readings.pixels import box_of

_MARGIN = 4
"""By which a box may miss its shape."""
_SAME_COLOR = 64
"""The sum of the channels' differences. A smoothed edge counts by how near it comes."""


@subkernel
def moments(frame: np.ndarray, box: tuple[int, int, int, int], color: int) -> tuple[float, complex, complex]:
    """Of the pixels of `color`: their count, and two numbers whose sizes say how clear their phases are.

    The first phase is twice the angle of the long axis, and the second is the way in which the shape tapers.
    """
    x0, y0, x1, y1 = box
    count, middle, spread, axis, taper = 0.0, 0j, 0.0, 0j, 0j
    for is_centred in (False, True):
        for row in range(y0, y1):
            for column in range(x0, x1):
                unlike = 0
                for channel in range(3):
                    unlike += abs(int(frame[row, column, channel]) - (color >> 16 - 8 * channel & 255))
                if unlike >= _SAME_COLOR:
                    continue
                weight, point = 1 - unlike / _SAME_COLOR, complex(column, row)
                if is_centred:
                    point -= middle * (1 / count)
                    square = weight * (point.real**2 + point.imag**2)
                    spread, axis, taper = spread + square, axis + weight * point * point, taper + square * point
                else:
                    count, middle = count + weight, middle + weight * point
    if spread < 1:
        return 0.0, 0j, 0j
    return count, axis * (1 / spread), taper * (math.sqrt(count / spread) / spread)


@subkernel
def _angle(frame: np.ndarray, box: tuple[int, int, int, int], row: np.ndarray) -> float:
    """NaN if the shape is not there."""
    count, axis, taper = moments(frame, box, row[1])
    axis *= complex(math.cos(math.radians(2 * row[2])), -math.sin(math.radians(2 * row[2])))
    angle = math.atan2(axis.imag, axis.real) / 2
    way = angle + math.radians(row[3])
    if row[4] and taper.real * math.cos(way) + taper.imag * math.sin(way) < 0:
        angle += math.pi if angle < 0.1 else -math.pi  # Half a turn is always positive, despite noise.
    return angle if count else np.nan


@step_kernel
def read_turning(
    frame: np.ndarray, previous: np.ndarray, slots: np.ndarray, stride: int, table: np.ndarray, out: np.ndarray
) -> None:
    """`table` has a row for each slot to read: the slot, and the numbers of `Readings.turning`."""
    height, width, _ = frame.shape
    for index in range(len(table)):
        row = table[index]
        slot, period = row[0], math.pi * (1 + row[4])
        if not slots[slot, 0]:
            continue
        now = _angle(frame, box_of(slots, slot, _MARGIN * stride, height, width), row)
        moved = int(max(abs(slots[slot, 3]), abs(slots[slot, 4])))
        change = now - _angle(previous, box_of(slots, slot, _MARGIN * stride + moved, height, width), row)
        out[slot, -2] = 0 if math.isnan(now) else now
        if not math.isnan(change):
            spin = ((change + period / 2) % period - period / 2) / SPIN_UNIT
            out[slot, -1] = min(max(spin, -FASTEST_SPIN), FASTEST_SPIN)
