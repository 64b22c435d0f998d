"""All that one thread remembers of one network. Its streams share this, so each gains from what the others saw."""

import threading
from weakref import WeakKeyDictionary

import numpy as np

from ocperception.core.architecture import CELL, SpaceSettings, trunk_grid
from ocperception.perception.cpu.matmul import aligned_zeros, padded
from ocperception.perception.cpu.memo import clear, new_memo
from ocperception.perception.cpu.weights import PackedWeights

_CELLS, _WINDOWS, _GLIMPSES = 8192, 2048, 512
"""Entries. More would save little computing, and cost more time in the processor's caches."""


class Memory:
    """The keys of a memo are entries of earlier ones, so clearing one clears all after it."""

    def __init__(self, settings: SpaceSettings, cells: int) -> None:
        trunk, most = padded(settings.trunk_channels), settings.max_proposals + 1
        self.memos = (
            new_memo(max(_CELLS, 4 * cells + 1), 3 * CELL**2 // 4, padded(settings.fine_channels)),
            *(new_memo(max(_CELLS, cells + 1), taps, trunk) for taps in (16, *[9] * len(settings.dilations))),
            new_memo(max(_WINDOWS, most), settings.window**2, padded(settings.head_width)),
            new_memo(max(_CELLS, most), 3, padded(4)),
            new_memo(max(_GLIMPSES, most), settings.glimpse**2 + 2, padded(settings.what_dim)),
        )
        """Fine cells, each layer of the trunk, the where head's windows, its outputs, and glimpses."""
        logits = aligned_zeros((len(self.memos[-4][0]), padded(settings.proposals_per_trunk_cell)))
        in_order = np.arange(max(4 * cells, most), dtype=np.uint32)[:, None].copy()
        self.arrays = (*zip(*self.memos, strict=True), logits, in_order)
        """All keys, values and tables; the logits of the trunk's last entries; and the picks of a dense layer."""
        self.ages = (object(),) * len(self.memos)
        """A token for each memo, which changes when it is cleared."""

    def clear_from(self, first: int) -> None:
        last = len(self.memos) - (first < len(self.memos) - 1)  # Glimpses are keyed by pixels.
        self.ages = (*self.ages[:first], *[object()] * (last - first), *self.ages[last:])
        for memo in reversed(self.memos[first:last]):  # In this order, an interruption does no harm.
            clear(memo)


class _Memories(threading.local):
    def __init__(self) -> None:
        self.by_weights: WeakKeyDictionary[PackedWeights, dict[tuple[int, int], Memory]] = WeakKeyDictionary()


_MEMORIES = _Memories()


def thread_memory(weights: PackedWeights, settings: SpaceSettings, frame_size: tuple[int, int]) -> Memory:
    own = _MEMORIES.by_weights.setdefault(weights, {})
    if frame_size not in own:
        own[frame_size] = Memory(settings, int(np.prod(trunk_grid(frame_size))))
    return own[frame_size]
