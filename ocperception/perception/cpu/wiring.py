"""Which cells read which, for one network and view. It keeps all geometry out of the kernels.

The cells of all layers are numbered in one series, layer by layer and row by row. Cell 0 stands for all that lies
outside the frame, or that nothing reads. After the trunk comes a layer for the where head's windows, with one cell for
each of the trunk's.
"""

from functools import lru_cache

import numpy as np

from ocperception.core.architecture import CELL, SpaceSettings, trunk_grid
from ocperception.kernels.block import Block, Flags, FloatRows, WordRows, Words
from ocperception.perception.cpu.vectors import RUN, padded
from ocperception.perception.runtimes import View


class LayerWiring(Block):
    first: int
    count: int
    inputs: WordRows
    """(cells, taps)"""
    readers: WordRows
    """(cells, most readers)"""


class Wiring(Block):
    layers: tuple[LayerWiring, ...]
    needed: Flags
    """The cells that some proposal depends on. Others, such as the HUD's, are never computed."""
    windows: WordRows
    """(4 x trunk cells, window^2) the fine cells around each fine cell, in the order of the proposals."""
    eligible: Words
    """For each trunk cell, a bit for each of its proposals that lies in or beside the view's area."""
    anchors: FloatRows
    """For each of a trunk cell's proposals: its column and row within the cell, its width and its height."""
    height: int
    width: int
    columns: int
    """Of the trunk."""
    glimpse: int
    max_proposals: int


@lru_cache(maxsize=16)
def wire(settings: SpaceSettings, view: View) -> Wiring:
    rows, columns = trunk_grid(view.frame_size)
    shapes = [(2 * rows, 2 * columns), *[(rows, columns)] * (len(settings.dilations) + 2)]
    firsts = np.cumsum([RUN, *(padded(height * width) for height, width in shapes)])
    layers = [first + np.arange(np.prod(shape)).reshape(shape) for first, shape in zip(firsts, shapes, strict=False)]
    inputs = [_taps(layers[0], range(-1, 3))[::2, ::2].reshape(rows * columns, -1)]
    for below, dilation in zip(layers[1:], settings.dilations, strict=False):
        inputs.append(_taps(below, (-dilation, 0, dilation)).reshape(rows * columns, -1))

    row, column, inner_row, inner_column, anchor = np.indices((rows, columns, 2, 2, len(settings.anchors)))
    ys, xs, reach = 2 * row + inner_row, 2 * column + inner_column, settings.window // 2
    windows = _taps(layers[0], range(-reach, reach + 1))[ys[..., 0], xs[..., 0]].reshape(4 * rows * columns, -1)
    points, area = (np.stack([xs, ys], axis=-1).reshape(rows * columns, -1, 2) + 0.5) * CELL, np.array(view.area)
    eligible = ((points >= area[:2] - CELL) & (points <= area[2:] + CELL)).all(axis=2)
    inputs.append(windows.reshape(rows * columns, -1))

    needed, links = np.zeros(firsts[-1], bool), []
    needed[layers[0].ravel()] = True
    needed[layers[-1].ravel()] = needed[layers[-2].ravel()] = eligible.any(axis=1)
    for cells, sources in zip(layers[:0:-1], inputs[::-1], strict=True):
        own = needed[cells.ravel()]
        needed[sources[own]] = True
        links.append((sources[own] * firsts[-1] + cells.reshape(-1, 1)[own]).ravel())
    source, reader = np.divmod(np.unique(np.concatenate(links)), firsts[-1])
    sizes = np.array(settings.anchors)[anchor[0, 0].ravel()]
    return Wiring(
        layers=tuple(
            LayerWiring(first=first, count=cells.size, inputs=own, readers=_grouped(source, reader, first, cells.size))
            for first, cells, own in zip(firsts, layers, [np.zeros((0, 0)), *inputs], strict=False)
        ),
        needed=needed,
        windows=windows,
        eligible=eligible @ (1 << np.arange(eligible.shape[1], dtype=np.int64)),
        anchors=np.column_stack([xs[0, 0].ravel(), ys[0, 0].ravel(), sizes]),
        height=view.frame_size[0],
        width=view.frame_size[1],
        columns=columns,
        glimpse=settings.glimpse,
        max_proposals=settings.max_proposals,
    )


def _taps(layer: np.ndarray, offsets: range | tuple[int, ...]) -> np.ndarray:
    """(rows, columns, taps) the cells at a square of offsets from each."""
    border, (rows, columns) = max(map(abs, offsets)), layer.shape
    framed = np.pad(layer, border)
    return np.stack([framed[border + y :, border + x :][:rows, :columns] for y in offsets for x in offsets], axis=-1)


def _grouped(source: np.ndarray, reader: np.ndarray, first: int, count: int) -> np.ndarray:
    """A row of readers for each of `count` cells from `first`. `source` is sorted."""
    own = (source >= first) & (source < first + count)
    source, reader = source[own], reader[own]
    places = np.arange(len(source)) - source.searchsorted(source)
    table = np.zeros((count, places.max(initial=0) + 1), np.uint32)
    table[source - first, places] = reader
    return table
