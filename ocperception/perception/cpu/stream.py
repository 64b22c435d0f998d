"""What one series of like frames keeps from step to step. It never changes a result."""

import numpy as np

from ocperception.core.architecture import TRUNK_CELL, SpaceSettings, trunk_grid
from ocperception.kernels.block import Block, ByteRows, Flags, FloatRows, IntRows, Ints, Words
from ocperception.kernels.compiling import subkernel
from ocperception.perception.cpu.memory import Memory
from ocperception.perception.cpu.wiring import Wiring, wire
from ocperception.perception.runtimes import View


class Stream(Block):
    wiring: Wiring
    seen: ByteRows
    """The last frame, padded to whole cells, and by a row since pixels are read as words."""
    stamps: Ints
    """Of its spans; 0 where there is none."""
    time: int
    changed_at: Ints
    """The time at which each fine cell last changed."""
    entries: Words
    """Of each cell, in its layer's memo."""
    stale: Flags
    windows: Words
    """The entry of the window around each fine cell, in the order of the proposals; 0 if it is not known."""
    reporting: Words
    """For each trunk cell, a bit for each of its proposals that reports an object."""
    boxed: Words
    """Likewise, for those whose ballot is up to date."""
    ballots: FloatRows
    glimpses: IntRows
    """For each proposal, its last voted box, that box's entry, and the time."""
    glimpses_since: int
    """Entries from before this time are gone."""
    ages: Ints
    """Of the memos that its entries belong to: the layers', the windows' and the glimpses'."""


def new_stream(settings: SpaceSettings, view: View) -> Stream:
    (rows, columns), wiring = trunk_grid(view.frame_size), wire(settings, view)
    cells, proposals = rows * columns, rows * columns * settings.proposals_per_trunk_cell
    return Stream(
        wiring=wiring,
        seen=np.zeros((rows * TRUNK_CELL + 1, columns * TRUNK_CELL * 3), np.uint8),
        stamps=np.zeros(cells, np.int64),
        changed_at=np.zeros(4 * cells, np.int64),
        entries=np.zeros(len(wiring.needed), np.uint32),
        stale=np.zeros(len(wiring.needed), np.uint8),
        windows=np.zeros(4 * cells, np.uint32),
        reporting=np.zeros(cells, np.uint32),
        boxed=np.zeros(cells, np.uint32),
        ballots=np.zeros((proposals, 6), np.float32),
        glimpses=np.zeros((proposals, 3), np.int64),
        ages=np.zeros(len(settings.dilations) + 3, np.int64),
    )


@subkernel
def forget_lost_entries(stream: Stream, memory: Memory) -> None:
    """After a memo has been cleared, or the stream has moved to another thread."""
    ages, layers, wiring = stream.ages, len(memory.layers), stream.wiring
    for depth in range(layers):
        if ages[depth] != memory.layers[depth].age:
            ages[depth] = memory.layers[depth].age
            for cell in range(wiring.layers[depth].first, wiring.layers[depth + 1].first):
                stream.stale[cell] = wiring.needed[cell]
    if ages[layers] != memory.windows.age:
        ages[layers] = memory.windows.age
        for cell in range(len(stream.windows)):
            stream.windows[cell] = 0
    if ages[layers + 1] != memory.glimpses.age:
        ages[layers + 1], stream.glimpses_since = memory.glimpses.age, stream.time
