"""The detector for batches on a GPU: one upload, one replay of a CUDA graph, and one download.

A graph has fixed shapes, so a batch is padded to a power of two, and each frame has a fixed room for proposals and
objects. Voting takes the square of that room, so the smallest that held the recent batches is used. The download says
what room the frames needed, and a batch that outgrew it runs again in a larger one: nothing is ever cut off.

On the CPU the same steps run without a graph, which is of use to tests only.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from ocperception.core.architecture import ModelSettings, SpaceSettings
from ocperception.core.torch_state import exact_convolutions, torch_defaults
from ocperception.models.space.fixed_shapes import FixedShapeDetector, Room
from ocperception.models.space.model import Space
from ocperception.perception.bundle.network import Network
from ocperception.perception.runtimes import Proposals, View
from ocperception.perception.runtimes.torch import shared_model

_MOST_FRAMES = 1024
_MOST_UPLOAD_BYTES = 2**27
_LEAST_PROPOSALS = 64
_REMEMBERED_BATCHES = 256
"""How long a crowded frame keeps the room large."""
_WARM_UPS = 3
_CAPTURING = threading.Lock()
"""Torch allows one capture at a time in a process."""

Step = Callable[[], Tensor]


def serves(settings: ModelSettings, device: str) -> bool:
    return isinstance(settings, SpaceSettings) and device.partition(":")[0] in ("cpu", "cuda")


class _CudaQueue:
    """A CUDA stream of our own, so that a batch does not queue behind the learner's kernels, and its graphs."""

    pins_memory = True

    def __init__(self, device: torch.device) -> None:
        self._device, self._stream = device, torch.cuda.Stream(device)
        self._stream.wait_stream(torch.cuda.current_stream(device))  # The model was set up there.
        self._graphs: list[torch.cuda.CUDAGraph] = []

    @contextmanager
    def current(self) -> Iterator[None]:
        with torch.cuda.device(self._device), torch.cuda.stream(self._stream):
            yield

    def record(self, step: Step) -> Step:
        for _ in range(_WARM_UPS):  # cuDNN and cuBLAS set themselves up at first use, which cannot be captured.
            step()
        # Graphs can share their memory in any order, since each result is downloaded before the next replay.
        graph, pool = torch.cuda.CUDAGraph(), self._graphs[0].pool() if self._graphs else None
        with _CAPTURING, torch.cuda.graph(graph, pool=pool, stream=self._stream, capture_error_mode="thread_local"):
            result = step()
        self._graphs.append(graph)

        def replay() -> Tensor:
            graph.replay()
            return result

        return replay

    def wait(self) -> None:
        self._stream.synchronize()

    def clear(self) -> None:
        self._graphs.clear()


class _CpuQueue:
    pins_memory = False

    def current(self) -> AbstractContextManager[None]:
        return nullcontext()

    def record(self, step: Step) -> Step:
        return step

    def wait(self) -> None:
        pass

    def clear(self) -> None:
        pass


def _queue_for(device: torch.device) -> _CudaQueue | _CpuQueue:
    return _CudaQueue(device) if device.type == "cuda" else _CpuQueue()


def _rooms(most: int) -> list[Room]:
    """From the smallest up. Several proposals usually see each object, but the last room holds any frame."""
    doubling = (_LEAST_PROPOSALS << step for step in range(most.bit_length()))
    sizes = [*(size for size in doubling if size < most), most]
    return [*(Room(size, -(-size // 3)) for size in sizes), Room(most, most)]


class GraphRuntime:
    """Runs SPACE, in evaluation mode, on batches. Threads may share it, and take turns."""

    def __init__(self, model: Space, view: View) -> None:
        self._detector, self._device = FixedShapeDetector(model, view.area), model.anchors.device
        self._queue, self._lock = _queue_for(self._device), threading.Lock()
        self._frame_shape, self._columns = (*view.frame_size, 3), 5 + model.settings.what_dim
        fitting = _MOST_UPLOAD_BYTES // int(np.prod(self._frame_shape))
        self._most_frames = min(_MOST_FRAMES, 1 << fitting.bit_length() - 1)
        self._rooms = _rooms(self._detector.most_proposals)
        self._recent_rooms = deque(self._rooms[:1], _REMEMBERED_BATCHES)
        self._inputs: dict[int, tuple[Tensor, Tensor]] = {}
        self._steps: dict[tuple[int, Room], tuple[Step, Tensor]] = {}

    def propose_one(self, frame: np.ndarray, stream: int = 0) -> Proposals:
        return self.propose([frame])[0]

    def propose(
        self, frames: Sequence[np.ndarray] | np.ndarray, streams: Sequence[int] | None = None
    ) -> list[Proposals]:
        for frame in frames[:1] if isinstance(frames, np.ndarray) else frames:
            if frame.shape != self._frame_shape or frame.dtype != np.uint8:  # Numpy would broadcast it.
                raise ValueError(
                    f"Expected a uint8 frame of shape {self._frame_shape}; got {frame.dtype} {frame.shape}"
                )
        found = []
        # Buffers outlive the caller's inference mode, and could not be written outside it if they were made in it.
        with self._lock, torch.inference_mode(False), torch.no_grad(), self._queue.current():
            for start in range(0, len(frames), self._most_frames):
                found += self._propose_batch(frames[start : start + self._most_frames])
        return found

    def release(self) -> None:
        """Free the graphs and buffers. They are made again if they are needed."""
        with self._lock:
            self._steps.clear()
            self._inputs.clear()
            self._queue.clear()

    def _propose_batch(self, frames: Sequence[np.ndarray] | np.ndarray) -> list[Proposals]:
        count, size = len(frames), 1 << (len(frames) - 1).bit_length()
        staged, uploaded = self._input(size)
        if isinstance(frames, np.ndarray):
            staged.numpy()[:count] = frames
        else:
            np.stack(frames, out=staged.numpy()[:count])
        uploaded[:count].copy_(staged[:count], non_blocking=True)
        while True:
            room = max(self._recent_rooms)
            step, downloaded = self._step(size, room)
            downloaded[:count].copy_(step()[:count], non_blocking=True)
            self._queue.wait()
            table = downloaded.numpy()[:count]
            proposals, objects = table[:, 0, :2].max(axis=0).tolist()
            needed = next(own for own in self._rooms if own.proposals >= proposals and own.objects >= objects)
            self._recent_rooms.append(needed)
            if needed <= room:
                return _unpack(table)

    def _input(self, size: int) -> tuple[Tensor, Tensor]:
        if size not in self._inputs:
            staged = self._host_buffer((size, *self._frame_shape), torch.uint8)
            self._inputs[size] = staged, torch.zeros(staged.shape, dtype=torch.uint8, device=self._device)
        return self._inputs[size]

    def _step(self, size: int, room: Room) -> tuple[Step, Tensor]:
        if (size, room) not in self._steps:
            step = self._queue.record(partial(_detect, self._detector, self._inputs[size][1], room))
            self._steps[size, room] = step, self._host_buffer((size, 1 + room.objects, self._columns), torch.float32)
        return self._steps[size, room]

    def _host_buffer(self, shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
        return torch.empty(shape, dtype=dtype, device="cpu", pin_memory=self._queue.pins_memory)


def _detect(detector: FixedShapeDetector, frames: Tensor, room: Room) -> Tensor:
    """A graph keeps the kernels that were chosen at its capture, so a replay needs no guard."""
    with torch_defaults(), exact_convolutions():
        return detector(frames, room)


def _unpack(table: np.ndarray) -> list[Proposals]:
    """Copies, since the next batch overwrites the table."""
    counts, rows = table[:, 0, 1].astype(int), table[:, 1:]
    real = np.arange(rows.shape[1]) < counts[:, None]
    boxes, scores, encodings = rows[..., :4][real], rows[..., 4][real], rows[..., 5:][real]
    spans = pairwise([0, *counts.cumsum().tolist()])
    return [(boxes[start:end], scores[start:end], encodings[start:end]) for start, end in spans]


_RUNTIMES: WeakKeyDictionary[Network, dict[tuple[View, str], GraphRuntime]] = WeakKeyDictionary()
"""Graphs are slow to capture and large, so all users of a network share them."""


def build(network: Network, view: View, device: str, threads: int) -> GraphRuntime:
    runtimes = _RUNTIMES.setdefault(network, {})
    if (view, device) not in runtimes:
        model = shared_model(network, view.frame_size, device)
        assert isinstance(model, Space)
        with torch_defaults():
            runtimes[view, device] = GraphRuntime(model, view)
    return runtimes[view, device]
