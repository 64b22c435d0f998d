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
from ocperception.perception.cpu.memory import Memory, thread_memory
from ocperception.perception.cpu.propose import propose
from ocperception.perception.cpu.stream import Stream, new_stream
from ocperception.perception.cpu.weights import PackedWeights, pack_weights
from ocperception.perception.runtimes import View
from ocperception.perception.tables import ENCODING, Proposals, ProposalTable

_PACKED: WeakKeyDictionary[Network, PackedWeights] = WeakKeyDictionary()
_NO_STAMPS = np.zeros((1, 0), np.int64)
_CHOICE_EVERY = 64
"""Steps between two choices of which frames share a stream."""


def serves(settings: ModelSettings, device: str) -> bool:
    return device == "cpu" and isinstance(settings, SpaceSettings) and not settings.pixel_channels


class _ThreadMemory(threading.local):
    def __init__(self, find: Callable[[], Memory]) -> None:
        self.memory = find()
        self.address = self.memory.address


class TunedRuntime:
    def __init__(self, network: Network, view: View, device: str, threads: int) -> None:
        settings = network.settings
        assert isinstance(settings, SpaceSettings)
        if network not in _PACKED:
            _PACKED[network] = pack_weights(network.tensors, settings)
        self._workers, self._lock = Workers(), threading.Lock()
        self._local = _ThreadMemory(partial(thread_memory, network, _PACKED[network], settings, view.frame_size))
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

    def follower(self, frames: np.ndarray, stamps: np.ndarray | None) -> tuple[Callable[[], None], ProposalTable]:
        """A function that takes what `frames` then holds as an env's next ones, and the table that it overwrites.

        It spares a single env the work of `propose`. `stamps` are those of a `Canvas`.
        """
        count, lock, local, steps = len(frames), self._lock, self._local, 0
        assert frames.shape[1:] == self._shape and frames.dtype == np.uint8 and frames.flags.carray
        rows, spans = np.empty((count * self._most, self._columns), np.float32), np.zeros((count, 2), np.int64)
        with lock:
            ((together, _),), ((apart, _),) = self._jobs((0,) * count), self._jobs(tuple(np.arange(count) % 2))
        jobs, stamps = together, _NO_STAMPS if stamps is None else stamps

        def follow() -> None:
            nonlocal jobs, steps
            if count > 2 and (steps := steps + 1) % _CHOICE_EVERY == 1:
                jobs = apart if _alternate(frames) else together
            with lock:
                propose(frames, stamps, jobs, local.address, rows, spans, 0)

        return follow, ProposalTable(rows, spans)

    def _run(self, frames: np.ndarray, rows: np.ndarray, spans: np.ndarray, jobs: np.ndarray, before: int) -> int:
        return propose(frames, _NO_STAMPS, jobs, self._local.address, rows, spans, before * self._most)


def _alternate(frames: np.ndarray) -> bool:
    """Whether frames differ far less from the last but one than from the last. Then each parity needs a stream."""
    rows = frames[-3:, ::3]
    return 3 * np.count_nonzero(rows[2] != rows[0]) < np.count_nonzero(rows[2] != rows[1])


def _share_out(known: dict[int, Stream], threads: int, streams: tuple[int, ...]) -> list[tuple[np.ndarray, int]]:
    """Each thread's jobs, and how many come before. A stream stays with one thread, whose memos hold its entries."""
    jobs = np.array([(index, known[stream].address) for index, stream in enumerate(streams)], np.int64)
    owners = np.array(streams) % threads
    return [(jobs[owners == thread], int((owners < thread).sum())) for thread in range(owners.max() + 1)]


build = TunedRuntime
