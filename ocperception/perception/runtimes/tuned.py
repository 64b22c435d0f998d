"""The tuned CPU path, which recomputes only what has changed since a stream's last frame."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from weakref import WeakKeyDictionary

import numpy as np

from ocperception.core.architecture import ModelSettings, SpaceSettings, trunk_grid
from ocperception.kernels.threads import Workers
from ocperception.perception.bundle.network import Network
from ocperception.perception.cpu.memory import thread_memory
from ocperception.perception.cpu.propose import propose
from ocperception.perception.cpu.stream import Stream, new_stream
from ocperception.perception.cpu.weights import PackedWeights, pack_weights
from ocperception.perception.runtimes import View
from ocperception.perception.tables import ENCODING, Proposals, ProposalTable

_PACKED: WeakKeyDictionary[Network, PackedWeights] = WeakKeyDictionary()
_BYTES = np.dtype(np.uint8)


def serves(settings: ModelSettings, device: str) -> bool:
    return device == "cpu" and isinstance(settings, SpaceSettings) and not settings.pixel_channels


class TunedRuntime:
    def __init__(self, network: Network, view: View, device: str, threads: int) -> None:
        settings = network.settings
        assert isinstance(settings, SpaceSettings)
        if network not in _PACKED:
            _PACKED[network] = pack_weights(network.tensors, settings)
        self._workers, self._local, self._lock = Workers(), threading.local(), threading.Lock()
        self._memory = partial(thread_memory, network, _PACKED[network], settings, view.frame_size)
        self._jobs = lru_cache(8)(partial(_share_out, defaultdict(partial(new_stream, settings, view)), threads))
        self._shape, self._columns = (*view.frame_size, 3), ENCODING + settings.what_dim
        self._most = min(
            settings.max_proposals, math.prod(trunk_grid(view.frame_size)) * settings.proposals_per_trunk_cell
        )

    def propose_one(self, frame: np.ndarray, stream: int = 0) -> Proposals:
        return self.propose(frame[None], (stream,))[0]

    def propose(self, frames: Sequence[np.ndarray] | np.ndarray, streams: Sequence[int] | None = None) -> ProposalTable:
        # Room for the most that there can be. Pages that stay untouched cost nothing.
        rows = np.empty((len(frames) * self._most, self._columns), np.float32)
        spans = np.empty((len(frames), 2), np.int64)
        if not len(frames):
            return ProposalTable(rows, spans)
        frames = np.asarray(frames)
        if frames.shape[1:] != self._shape or frames.dtype != np.uint8:  # The kernels do not check their indices.
            raise ValueError(f"Expected a uint8 frame of shape {self._shape}; got {frames.dtype} {frames.shape[1:]}")
        if streams is not None and len(streams) != len(frames):
            raise ValueError(f"Expected a stream for each of {len(frames)} frames; got {len(streams)}")
        if not frames.flags.carray:
            frames = np.array(frames, order="C")  # A strided or read-only array would be compiled for again.
        with self._lock:  # Two callers in one stream would follow each other's entries out of bounds.
            shares = self._jobs((0,) * len(frames) if streams is None else tuple(streams))
            if len(shares) == 1:
                end = self._run(frames, rows, spans, *shares[0])
            else:
                end = self._workers.run([partial(self._run, frames, rows, spans, *own) for own in shares])[-1]
        return ProposalTable(rows[:end], spans)

    def follower(self, count: int) -> tuple[Callable[[np.ndarray], bool], ProposalTable]:
        """A function that takes stream 0's next `count` frames, and the table that it overwrites.

        It spares a single env the work of `propose`. Frames that it cannot take as they lie give False.
        """
        rows, spans = np.empty((count * self._most, self._columns), np.float32), np.zeros((count, 2), np.int64)
        shape, lock, run = (count, *self._shape), self._lock, self._run
        with lock:
            ((jobs, _),) = self._jobs((0,) * count)

        def follow(frames: np.ndarray) -> bool:
            if frames.shape != shape or frames.dtype is not _BYTES or not frames.flags.carray:
                return False
            with lock:
                run(frames, rows, spans, jobs, 0)
            return True

        return follow, ProposalTable(rows, spans)

    def _run(self, frames: np.ndarray, rows: np.ndarray, spans: np.ndarray, jobs: np.ndarray, before: int) -> int:
        try:
            memory = self._local.memory
        except AttributeError:
            memory = self._local.memory = self._memory()
        return propose(frames, jobs, memory.address, rows, spans, before * self._most)


def _share_out(known: dict[int, Stream], threads: int, streams: tuple[int, ...]) -> list[tuple[np.ndarray, int]]:
    """Each thread's jobs, and how many come before. A stream stays with one thread, whose memos hold its entries."""
    jobs = np.array([(index, known[stream].address) for index, stream in enumerate(streams)], np.int64)
    owners = np.array(streams) % threads
    return [(jobs[owners == thread], int((owners < thread).sum())) for thread in range(owners.max() + 1)]


build = TunedRuntime
