"""A trained model as arrays, apart from any way of running it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ocperception.core.architecture import ARCHITECTURES, ModelSettings
from ocperception.perception.bundle.small import needed_for_inference, pack, unpack
from ocperception.perception.runtimes import Runtime, View, place


@dataclass(frozen=True, eq=False)
class Network:
    settings: ModelSettings
    tensors: dict[str, np.ndarray] = field(repr=False)

    @classmethod
    def of(cls, model: Any) -> "Network":
        return cls(model.settings, {name: own.cpu().contiguous().numpy() for name, own in model.state_dict().items()})

    def small(self) -> "Network":
        """As a small bundle stores it."""
        return Network(self.settings, unpack(pack(needed_for_inference(self.tensors))))

    @property
    def architecture(self) -> str:
        return next(name for name, kind in ARCHITECTURES.items() if isinstance(self.settings, kind))

    def runtime(
        self, frame_size: tuple[int, int], area: tuple[int, int, int, int], device: str = "cpu", threads: int = 1
    ) -> Runtime:
        """A runtime for one caller at a time. It refuses tensors that do not fit the settings."""
        placement = place(self.settings, device)
        return placement.module.build(self, View(frame_size, area), placement.device, threads)
