"""Convolutions that compute each distinct neighbourhood of a batch once, for training on the CPU.

Flat-coloured frames repeat most of theirs. Outputs, gradients and batch statistics are those of the dense layers.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ocperception.core.architecture import CELL, trunk_grid
from ocperception.kernels.compiling import kernel
from ocperception.models.layers import ConvBlock

PADDING = -1
"""The number of a cell outside the map, whose features are zeros."""
_WORD = 4
"""Bytes that are compared at once."""
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class CellTable:
    """A feature map whose equal cells share a row."""

    numbers: np.ndarray
    """(B, H, W) each cell's row."""
    rows: Tensor

    def gather(self, numbers: np.ndarray) -> Tensor:
        """For (M, K) row numbers, their features side by side."""
        return _Gather.apply(self.rows, numbers)

    def around(self, frames: np.ndarray, cells: np.ndarray, size: int) -> Tensor:
        """The features of the square of `size` cells around each of `cells`, which are (M, 2) columns and rows."""
        return self.gather(_squares(self.numbers, frames, cells, size))


def convolve_frames(block: ConvBlock, frames: np.ndarray) -> CellTable:
    """A `block` with one window a cell, on uint8 frames (B, H, W, 3) that are scaled to [0, 1] and padded."""
    count, height, width, _ = frames.shape
    if width % CELL:
        frames = np.pad(frames, ((0, 0), (0, 0), (0, -width % CELL), (0, 0)))
    words = np.ascontiguousarray(frames).reshape(count, height, -1).view(np.int32)
    rows, columns = trunk_grid((height, width))
    window = CELL, 3 * CELL // _WORD
    numbers, windows = _distinct_windows(words, (2 * rows, 2 * columns), window, window, 0, 1, 0)
    return _apply(block, torch.from_numpy(windows.view(np.uint8)).float().div_(255), numbers)


def convolve(block: ConvBlock, below: CellTable) -> CellTable:
    conv = block.conv
    padding, dilation = int(conv.padding[0]), conv.dilation[0]
    reach = dilation * (conv.kernel_size[0] - 1) + 1
    rows, columns = ((side + 2 * padding - reach) // conv.stride[0] + 1 for side in below.numbers.shape[1:])
    numbers, windows = _distinct_windows(
        below.numbers, (rows, columns), conv.kernel_size, conv.stride, padding, dilation, PADDING
    )
    return _apply(block, below.gather(windows), numbers)


def _apply(block: ConvBlock, windows: Tensor, numbers: np.ndarray) -> CellTable:
    norm, weight = block.norm, block.conv.weight.permute(0, 2, 3, 1).flatten(1)
    assert norm.running_mean is not None and norm.running_var is not None
    features = nn.functional.linear(windows, weight)
    if norm.training:
        shares = torch.from_numpy(np.bincount(numbers.ravel()) / numbers.size).to(features)
        mean = shares @ features
        features = features - mean
        variance = shares @ (features * features)
        _track(norm, mean.detach(), variance.detach() * (numbers.size / max(numbers.size - 1, 1)))
    else:
        features, variance = features - norm.running_mean, norm.running_var
    return CellTable(numbers, torch.addcmul(norm.bias, features, norm.weight * (variance + norm.eps).rsqrt()).relu_())


def _track(norm: Any, mean: Tensor, variance: Tensor) -> None:
    norm.running_mean.lerp_(mean, norm.momentum)
    norm.running_var.lerp_(variance, norm.momentum)
    norm.num_batches_tracked += 1


class _Gather(torch.autograd.Function):
    """`index_select`, whose own gradient is slow for many short rows."""

    @staticmethod
    def forward(context: Any, rows: Tensor, numbers: np.ndarray) -> Tensor:
        context.numbers, (context.count, context.channels) = numbers.ravel(), rows.shape
        padded = nn.functional.pad(rows, (0, 0, 0, 1)).numpy()  # `PADDING` indexes this last row.
        return torch.from_numpy(padded.take(numbers, axis=0).reshape(len(numbers), numbers.shape[1] * rows.shape[1]))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        places, starts = map(torch.from_numpy, _places_by_row(context.numbers, context.count))
        by_place = gradients[0].reshape(len(context.numbers), context.channels)
        return nn.functional.embedding_bag(places, by_place, starts, mode="sum", include_last_offset=True), None


@kernel
def _places_by_row(numbers: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The indices of `numbers` in the order of their values, and where each value starts. `PADDING` is left out."""
    starts = np.zeros(count + 2, np.int64)
    for number in numbers:
        starts[number + 2] += number != PADDING
    starts = starts.cumsum()
    places = np.empty(starts[-1], np.int64)
    for place, number in enumerate(numbers):
        if number != PADDING:
            places[starts[number + 1]] = place
            starts[number + 1] += 1
    return places, starts[:-1]


@kernel
def _squares(numbers: np.ndarray, frames: np.ndarray, cells: np.ndarray, size: int) -> np.ndarray:
    squares = np.full((len(frames), size * size), PADDING, np.int32)
    for index, frame in enumerate(frames):
        left, top = cells[index, 0] - size // 2, cells[index, 1] - size // 2
        for y in range(max(top, 0), min(top + size, numbers.shape[1])):
            for x in range(max(left, 0), min(left + size, numbers.shape[2])):
                squares[index, (y - top) * size + x - left] = numbers[frame, y, x]
    return squares


@kernel
def _distinct_windows(
    grid: np.ndarray,
    shape: tuple[int, int],
    size: tuple[int, ...],
    stride: tuple[int, ...],
    padding: int,
    dilation: int,
    outside: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The number (B, *shape) of each of a convolution's windows over `grid`, and the distinct ones' contents."""
    numbers = np.empty((len(grid), shape[0], shape[1]), np.int32)
    windows = np.empty((numbers.size, size[0] * size[1]), np.int32)
    slots = np.full(4 << int(np.log2(numbers.size)), -1, np.int32)
    count = 0
    for frame, row, column in np.ndindex(numbers.shape):
        code, tap = np.uint64(0), 0
        for down in range(size[0]):
            y = row * stride[0] - padding + down * dilation
            for across in range(size[1]):
                x = column * stride[1] - padding + across * dilation
                inside = 0 <= y < grid.shape[1] and 0 <= x < grid.shape[2]
                windows[count, tap] = value = grid[frame, y, x] if inside else outside
                code, tap = (code + np.uint64(value)) * _HASH_FACTOR, tap + 1
        slot = np.int64(code >> np.uint64(32)) & (len(slots) - 1)
        while slots[slot] >= 0:
            known, differences = slots[slot], 0
            for tap in range(windows.shape[1]):
                differences |= windows[known, tap] ^ windows[count, tap]
            if not differences:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot] = count
            count += 1
        numbers[frame, row, column] = slots[slot]
    return numbers, windows[:count]
