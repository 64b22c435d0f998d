"""Turns screens of palette indices into RGB frames, by repainting only what has changed.

An emulator takes twenty times as long to hand out a whole RGB frame as to hand out its screen.
"""

import itertools

import numpy as np

from ocperception.core.architecture import CELL
from ocperception.kernels.block import Block, ByteRows, IntRows, Ints, WordRows, Words
from ocperception.kernels.compiling import step_kernel, subkernel
from ocperception.perception.cpu.changes import SPAN, span_count, span_taker
from ocperception.perception.cpu.vectors import lowest_bit

_UNKNOWN = 1 << 24
_FIRST_TIMES = itertools.count(1 << 40, 1 << 40)
_take_span = span_taker(1)


class Canvas(Block):
    """Some frames, each of which keeps its picture until it is painted again."""

    screen: ByteRows
    """What is to be painted."""
    latest: ByteRows
    changed_at: Ints
    """The time at which each span of the screen last changed. No two canvases have the same times."""
    time: int
    palette: Words
    """As 0xBBGGRR. It is learned as the colours appear."""
    shown: ByteRows
    """The screen of each frame, one below the other."""
    words: WordRows
    """Their pixels."""
    stamps: IntRows
    """`changed_at` of each frame. Spans with the same stamp are the same."""

    def __init__(self, count: int, screen: np.ndarray, frame: np.ndarray) -> None:
        """All `count` frames start as `frame`, which shows `screen`. The width must be a multiple of `SPAN`."""
        frames, time, spans = np.tile(frame, (count, 1, 1, 1)), next(_FIRST_TIMES), span_count(screen.shape)
        super().__init__(
            screen=screen.copy(),
            latest=screen.copy(),
            changed_at=np.full(spans, time),
            time=time,
            palette=np.full(256, _UNKNOWN),
            shown=np.tile(screen, (count, 1)),
            words=frames.reshape(count * len(screen), -1).view(np.uint32),
            stamps=np.full((count, spans), time),
        )
        self.frames = frames

    def learn(self, index: int, frame: np.ndarray) -> None:
        """Take the true picture of a frame that `paint` could not finish."""
        colors, places = np.unique(self.screen, return_index=True)
        self.frames[index], self.palette[colors] = frame, frame.reshape(-1, 3)[places] @ (1, 1 << 8, 1 << 16)


_canvas_at = Canvas.finder()


@step_kernel
def paint(address: int, index: int) -> bool:
    """Make a frame show `screen`, and tell whether that has a colour which is yet to be learned."""
    canvas, place, marks = _canvas_at(address), 0, 0
    screen, stamps, changed_at, time = canvas.screen, canvas.stamps[index], canvas.changed_at, canvas.time + 1
    height, canvas.time = len(screen), time
    shown, words = canvas.shown[index * height :], canvas.words[index * height :]
    for band in range(0, height, CELL):
        top = min(band, height - CELL)
        for left in range(0, screen.shape[1], SPAN):
            if _take_span(screen, canvas.latest, top, left):
                changed_at[place] = time
            if stamps[place] != changed_at[place]:
                stamps[place], cells = changed_at[place], _take_span(screen, shown, top, left)
                while cells:
                    marks |= _paint_cell(screen, canvas.palette, words, top, left // CELL + lowest_bit(cells))
                    cells &= cells - 1
            place += 1
    return marks >= _UNKNOWN


@subkernel
def _paint_cell(screen: np.ndarray, palette: np.ndarray, words: np.ndarray, top: int, column: int) -> int:
    """Four pixels make three words. It gives the union of their colours' bits."""
    marks, x, word = 0, np.uint64(CELL * column), np.uint64(3 * column)
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    for line in range(CELL):
        y = np.uint64(top + line)
        a, b = np.int64(palette[screen[y, x]]), np.int64(palette[screen[y, x + one]])
        c, d = np.int64(palette[screen[y, x + two]]), np.int64(palette[screen[y, x + three]])
        words[y, word], words[y, word + one], words[y, word + two] = a | b << 24, b >> 8 | c << 16, c >> 16 | d << 8
        marks |= a | b | c | d  # type: ignore[assignment]
    return marks
