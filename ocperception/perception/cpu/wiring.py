"""Which cells read which, for one network and view. It keeps all geometry out of the kernels.

The cells of all layers are numbered in one series, layer by layer and row by row. Cell 0 stands for all that lies
outside the frame, or that nothing reads. The last layer is the where head, with one cell for each of the trunk's.
"""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ocperception.core.architecture import CELL, SpaceSettings, trunk_grid
from ocperception.perception.runtimes import View


class Wiring(NamedTuple):
    firsts: np.ndarray
    """Each layer's first cell, and last the number of cells."""
    inputs: tuple[np.ndarray, ...]
    """(cells, taps) for each layer of the trunk."""
    readers: tuple[np.ndarray, ...]
    """(cells, most readers) for the fine layer and each layer of the trunk."""
    windows: np.ndarray
    """(4 x trunk cells, window^2) the fine cells around each fine cell, in the order of the proposals."""
    anchors: np.ndarray
    """(proposals, 4) float32 column, row, width and height. The width is 0 for those outside the view's area."""


@lru_cache(maxsize=16)
def wire(settings: SpaceSettings, view: View) -> Wiring:
    rows, columns = trunk_grid(view.frame_size)
    shapes = [(2 * rows, 2 * columns), *[(rows, columns)] * (len(settings.dilations) + 2)]
    firsts = np.cumsum([1, *map(np.prod, shapes)])
    layers = [first + np.arange(np.prod(shape)).reshape(shape) for first, shape in zip(firsts, shapes, strict=False)]
    inputs = [_taps(layers[0], range(-1, 3))[::2, ::2].reshape(rows * columns, -1)]
    for below, dilation in zip(layers[1:], settings.dilations, strict=False):
        inputs.append(_taps(below, (-dilation, 0, dilation)).reshape(rows * columns, -1))

    row, column, inner_row, inner_column, anchor = np.indices((rows, columns, 2, 2, len(settings.anchors)))
    ys, xs, reach = 2 * row + inner_row, 2 * column + inner_column, settings.window // 2
    windows = _taps(layers[0], range(-reach, reach + 1))[ys[..., 0], xs[..., 0]].reshape(4 * rows * columns, -1)
    places = np.stack([xs, ys], axis=-1).reshape(-1, 2)
    points, area = (places + 0.5) * CELL, np.array(view.area)
    eligible = ((points >= area[:2] - CELL) & (points <= area[2:] + CELL)).all(axis=1)
    anchors = np.column_stack([places, np.array(settings.anchors)[anchor.ravel()] * eligible[:, None]])

    # From the head down, so that cells which no proposal depends on, such as the HUD's, are never computed.
    reads = [*inputs, np.column_stack([layers[-2].ravel(), windows.reshape(rows * columns, -1)])]
    needed, links = np.zeros(firsts[-1], bool), []
    needed[layers[-1].ravel()] = eligible.reshape(rows * columns, -1).any(axis=1)
    for cells, sources in zip(layers[:0:-1], reads[::-1], strict=True):
        own = needed[cells.ravel()]
        needed[sources[own]] = True
        links.append((sources[own] * firsts[-1] + cells.reshape(-1, 1)[own]).ravel())
    source, reader = np.divmod(np.unique(np.concatenate(links)), firsts[-1])
    readers = [_grouped(source, reader, first, last) for first, last in pairwise(firsts[:-1])]
    return Wiring(
        firsts=firsts,
        inputs=tuple(np.ascontiguousarray(own, np.uint32) for own in inputs),
        readers=tuple(readers),
        windows=np.ascontiguousarray(windows, np.uint32),
        anchors=anchors.astype(np.float32),
    )


def _taps(layer: np.ndarray, offsets: range | tuple[int, ...]) -> np.ndarray:
    """(rows, columns, taps) the cells at a square of offsets from each."""
    border, (rows, columns) = max(map(abs, offsets)), layer.shape
    padded = np.pad(layer, border)
    return np.stack([padded[border + y :, border + x :][:rows, :columns] for y in offsets for x in offsets], axis=-1)


def _grouped(source: np.ndarray, reader: np.ndarray, first: int, last: int) -> np.ndarray:
    """A row of readers for each cell from `first` to `last`. `source` is sorted."""
    own = (source >= first) & (source < last)
    source, reader = source[own], reader[own]
    places = np.arange(len(source)) - source.searchsorted(source)
    table = np.zeros((last - first, places.max(initial=0) + 1), np.uint32)
    table[source - first, places] = reader
    return table
