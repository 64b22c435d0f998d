"""A batch of frames through the tuned path, in one call."""

import numpy as np

from ocperception.kernels.compiling import parallel_kernel
from ocperception.perception.cpu.boxes import choose, update_boxes, update_windows
from ocperception.perception.cpu.changes import take_frame
from ocperception.perception.cpu.glimpses import ENTRY, update_glimpses
from ocperception.perception.cpu.memory import Memory, make_room
from ocperception.perception.cpu.stream import Stream, forget_lost_entries
from ocperception.perception.cpu.trunk import update_fine, update_middle, update_presence
from ocperception.perception.cpu.voting import vote
from ocperception.perception.tables import ENCODING, SCORE

_stream_at, _memory_at = Stream.finder(), Memory.finder()


@parallel_kernel
def propose(
    frames: np.ndarray,
    stamps: np.ndarray,
    jobs: np.ndarray,
    memory_address: int,
    rows: np.ndarray,
    spans: np.ndarray,
    end: int,
) -> int:
    """Fill in a `ProposalTable` from row `end`, and return the new end. A job is a frame and its stream's address.

    `stamps` has a `Canvas`'s for each frame, or else one empty row.
    """
    memory = _memory_at(memory_address)
    for job in range(len(jobs)):
        index, stream = jobs[job, 0], _stream_at(jobs[job, 1])
        stream.time += 1
        make_room(memory)
        forget_lost_entries(stream, memory)
        take_frame(stream, frames[index], stamps[index % len(stamps)])
        update_fine(stream, memory)
        for depth in range(1, len(memory.layers)):
            update_middle(stream, memory, depth)
        update_presence(stream, memory)
        count = choose(stream, memory.chosen)
        wanted = update_windows(stream, memory, count)
        update_boxes(stream, memory, wanted)
        count = vote(stream, memory, count)
        update_glimpses(stream, memory, count)
        for row in range(count):
            encoding = memory.glimpses.values[stream.glimpses[memory.wanted[row], ENTRY]]
            for column in range(SCORE + 1):
                rows[end + row, column] = memory.voted[row, column]
            for column in range(rows.shape[1] - ENCODING):
                rows[end + row, np.uint64(ENCODING + column)] = encoding[column]
        spans[index, 0], spans[index, 1], end = end, end + count, end + count
    return end
