"""The tuned CPU path, which recomputes only what has changed since a stream's last frame."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from ocperception.core.architecture import ModelSettings, SpaceSettings
from ocperception.core.threads import Workers
from ocperception.perception.cpu.memory import thread_memory
from ocperception.perception.cpu.stream import Stream
from ocperception.perception.cpu.weights import PackedWeights, pack_weights
from ocperception.perception.network import Network
from ocperception.perception.runtimes import Proposals, View

_PACKED: WeakKeyDictionary[Network, PackedWeights] = WeakKeyDictionary()


def serves(settings: ModelSettings, device: str) -> bool:
    return device == "cpu" and isinstance(settings, SpaceSettings) and not settings.pixel_channels


class TunedRuntime:
    def __init__(self, network: Network, view: View, device: str, threads: int) -> None:
        settings = network.settings
        assert isinstance(settings, SpaceSettings)
        if network not in _PACKED:
            _PACKED[network] = pack_weights(network.tensors, settings)
        weights = _PACKED[network]
        self._threads, self._workers = threads, Workers()
        self._memory = partial(thread_memory, weights, settings, view.frame_size)
        self._streams: dict[int, Stream] = defaultdict(lambda: Stream(weights, settings, view))

    def propose_one(self, frame: np.ndarray, stream: int = 0) -> Proposals:
        return self._streams[stream].propose(frame, self._memory())

    def propose(
        self, frames: Sequence[np.ndarray] | np.ndarray, streams: Sequence[int] | None = None
    ) -> list[Proposals]:
        streams = streams or [0] * len(frames)
        if self._threads == 1:
            return list(map(self.propose_one, frames, streams))
        found: dict[int, Proposals] = {}

        def work(thread: int) -> None:
            for index, stream in enumerate(streams):
                if stream % self._threads == thread:
                    found[index] = self.propose_one(frames[index], stream)

        self._workers.run([partial(work, thread) for thread in range(self._threads)])
        return [found[index] for index in range(len(frames))]


build = TunedRuntime
