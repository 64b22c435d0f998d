"""What `device="auto"` runs: the tuned CPU path, or a GPU for the batch sizes at which that has proved faster.

Which is faster depends on the GPU, the cores and the game, so both are timed on the caller's own batches. No batch is
run twice for it. The limits below are not measured crossovers: they only say when a trial is worth starting CUDA for.
"""

import warnings
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from ocperception.core.architecture import ModelSettings
from ocperception.perception.devices import split_device
from ocperception.perception.runtimes import Placement, Proposals, View, tuned

if TYPE_CHECKING:
    from ocperception.perception.bundle.network import Network
    from ocperception.perception.runtimes.graph import GraphRuntime

LARGE_BATCH = 32
"""Fewer frames than this always stay on the CPU."""
PATIENCE_SECONDS = 2.0
"""The CPU spends this long on large batches first: importing torch and starting CUDA would only slow a short job."""
TIMED_BATCHES = 9
"""Of each side. Their median leaves out those that compiled a kernel or captured a graph."""


def serves(settings: ModelSettings, device: str) -> bool:
    """Whether there is a choice to make between the tuned path and `device`."""
    return tuned.serves(settings, "cpu") and device.partition(":")[0] in ("auto", "cpu", "cuda")


@dataclass
class _Trial:
    """Seconds a frame for one kind of batch."""

    cpu: deque[float] = field(default_factory=lambda: deque(maxlen=TIMED_BATCHES))
    gpu: list[float] = field(default_factory=list)
    gpu_won: bool | None = None


@dataclass
class Timings:
    """What is known of both sides. Runtimes that share one do not repeat each other's trials."""

    device: str = "cpu"
    """Where the latest batch ran."""
    cpu_seconds: float = 0.0
    has_rival: bool = True
    trials: dict[tuple[int, int, bool], _Trial] = field(default_factory=lambda: defaultdict(_Trial))


class FastestRuntime:
    """Sends each batch to the side that is faster for its size.

    Args:
        device: The tuned path's rival: a torch device, or "auto" for CUDA if there is one.
        timings: To share with other runtimes of the same network and view.

    Attributes:
        cpu: The tuned path.
        is_timing: Whether the choice was still open at the latest batch.
    """

    def __init__(
        self, network: "Network", view: View, device: str, threads: int, timings: Timings | None = None
    ) -> None:
        self._network, self._view, self._device, self._threads = network, view, device, threads
        self._timings = timings or Timings()
        self.cpu = tuned.build(network, view, "cpu", threads)
        self._gpu: tuple[str, GraphRuntime] | None = None
        self.is_timing = False

    def propose_one(self, frame: np.ndarray, stream: int = 0) -> Proposals:
        self._timings.device = "cpu"
        return self.cpu.propose_one(frame, stream)

    def propose(
        self, frames: Sequence[np.ndarray] | np.ndarray, streams: Sequence[int] | None = None
    ) -> Sequence[Proposals]:
        timings, count = self._timings, len(frames)
        if count < LARGE_BATCH or not timings.has_rival:
            timings.device, self.is_timing = "cpu", False
            return self.cpu.propose(frames, streams)
        # The GPU's cost follows the padded size, and the CPU's its threads and whether it can reuse earlier frames.
        trial = timings.trials[(count - 1).bit_length(), self._threads, streams is None]
        self.is_timing = trial.gpu_won is None
        is_due = len(trial.cpu) == TIMED_BATCHES and timings.cpu_seconds >= PATIENCE_SECONDS
        if trial.gpu_won or (self.is_timing and is_due):
            try:
                if (found := self._on_gpu(frames, trial)) is not None:
                    return found
            except RuntimeError as error:  # Its memory is full, say, or this process was forked after CUDA started.
                warnings.warn(f"The detector stays on the CPU, since the GPU failed: {error}", stacklevel=2)
                if self._gpu:
                    self._gpu[1].release()
            timings.has_rival = False
        began = perf_counter()
        found = self.cpu.propose(frames, streams)
        seconds = perf_counter() - began
        timings.device = "cpu"
        timings.cpu_seconds += seconds if trial.cpu else 0  # The first may have compiled the kernels.
        trial.cpu.append(seconds / count)
        return found

    def _on_gpu(self, frames: Sequence[np.ndarray] | np.ndarray, trial: _Trial) -> Sequence[Proposals] | None:
        self._gpu = self._gpu or _start_rival(self._network, self._view, self._device)
        if self._gpu is None:
            return None
        name, runtime = self._gpu
        began = perf_counter()
        found = runtime.propose(frames)
        self._timings.device = name
        if trial.gpu_won is None:
            trial.gpu.append((perf_counter() - began) / len(frames))
            if len(trial.gpu) >= TIMED_BATCHES:
                trial.gpu_won = median(trial.gpu) < median(trial.cpu)
                if not any(own.gpu and own.gpu_won is not False for own in list(self._timings.trials.values())):
                    runtime.release()
        return found


def _start_rival(network: "Network", view: View, device: str) -> "tuple[str, GraphRuntime] | None":
    """The graph runtime and its name. Nothing before this imports torch or looks for CUDA."""
    _, where = split_device(device)
    if device == "auto" and where == "cpu":
        return None
    placement = Placement("graph", where)
    return placement.name, placement.module.build(network, view, where, 1)


build = FastestRuntime
