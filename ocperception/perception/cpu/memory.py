"""All that one thread remembers of one network. Its streams share this, so each gains from what the others saw."""

import threading
from weakref import WeakKeyDictionary

import numpy as np

from ocperception.core.architecture import CELL, SpaceSettings, trunk_grid
from ocperception.kernels.block import Block, FloatRows, Floats, WordRows, Words
from ocperception.kernels.compiling import subkernel
from ocperception.perception.cpu.memo import Memo, clear_if, new_memo
from ocperception.perception.cpu.vectors import RUN, aligned_zeros, padded
from ocperception.perception.cpu.weights import PackedWeights

_CELLS, _WINDOWS, _GLIMPSES = 8192, 8192, 2048
"""Entries. More would save little computing, and cost more time in the processor's caches."""
X0, Y0, X1, Y1, LOGIT, WEIGHT = range(6)
"""A proposal's ballot."""


class Memory(Block):
    weights: PackedWeights
    layers: tuple[Memo, ...]
    """For the fine layer and the trunk's but the last. A value is what the cell adds to the next layer, by tap."""
    fine_features: FloatRows
    """For each entry of the first layer."""
    tap_rows: WordRows
    """For each such entry and each tap of the head's window, the row of `taps` that it adds; 0 if not yet known."""
    taps: FloatRows
    tap_count: int
    windows: Memo
    """The sum of a window's taps."""
    glimpses: Memo

    # Room to work in.
    listed: Words
    found: Words
    chosen: Words
    wanted: Words
    picks: Words
    ends: Words
    ballots: FloatRows
    voted: FloatRows
    inputs: Floats
    shared: Floats
    lower: Floats
    upper: Floats


def new_memory(weights: PackedWeights, settings: SpaceSettings, cells: int) -> Memory:
    most, taps, head = settings.max_proposals, settings.window**2, padded(settings.head_width)
    widths = [own.spread.weights.shape[1] for own in weights.trunk]
    lengths = [3 * CELL**2 // 4, 16, *[9] * len(widths)]
    rooms = [4 * cells, *[cells] * len(widths)]
    layers = [new_memo(max(_CELLS, 2 * room), room, *own) for room, *own in zip(rooms, lengths, widths, strict=False)]
    proposals = cells * settings.proposals_per_trunk_cell
    rows = max(settings.encoder_inputs, settings.trunk_channels + RUN, head, settings.coder_width, 64) + 2 * RUN
    return Memory(
        weights=weights,
        layers=tuple(layers),
        fine_features=aligned_zeros(len(layers[0].keys), padded(settings.fine_channels)),
        tap_rows=np.zeros((len(layers[0].keys), taps), np.uint32),
        taps=aligned_zeros(_CELLS + taps + 1, head),
        tap_count=1,
        windows=new_memo(_WINDOWS, most, taps, head),
        glimpses=new_memo(_GLIMPSES, most, settings.glimpse**2 + 2, padded(settings.what_dim)),
        **{name: np.zeros(proposals + RUN, np.uint32) for name in ("listed", "found", "chosen", "wanted", "ends")},
        picks=np.zeros(max(taps, settings.glimpse, 9), np.uint32),
        ballots=aligned_zeros(6, padded(most) + RUN),
        voted=aligned_zeros(most, 5),
        **{name: aligned_zeros(rows) for name in ("inputs", "shared", "lower", "upper")},
    )


@subkernel
def forget_taps(memory: Memory) -> None:
    for entry in range(memory.layers[0].count):
        for tap in range(memory.tap_rows.shape[1]):
            memory.tap_rows[entry, tap] = 0
    memory.tap_count = 1


@subkernel
def make_room(memory: Memory) -> None:
    """The keys of a memo are entries of earlier ones, so clearing one clears those that depend on it."""
    cleared = memory.layers[0].count > memory.layers[0].limit
    if cleared:
        forget_taps(memory)
    clear_if(memory.windows, cleared)
    for depth in range(len(memory.layers)):
        cleared = clear_if(memory.layers[depth], cleared)
    clear_if(memory.glimpses, False)


class _Memories(threading.local):
    def __init__(self) -> None:
        self.by_owner: WeakKeyDictionary[object, dict[tuple[int, int], Memory]] = WeakKeyDictionary()


_MEMORIES = _Memories()


def forget_memories() -> None:
    """Runtimes that start on this thread from now on share nothing with earlier ones."""
    _MEMORIES.by_owner.clear()


def thread_memory(owner: object, weights: PackedWeights, settings: SpaceSettings, size: tuple[int, int]) -> Memory:
    """For frames of `size`. It lives as long as `owner` and the thread."""
    own = _MEMORIES.by_owner.setdefault(owner, {})
    if size not in own:
        own[size] = new_memory(weights, settings, int(np.prod(trunk_grid(size))))
    return own[size]
