"""Ways to run a network, from frames to proposals.

Each module here is one runtime, with `serves(settings, device)` and `build(network, view, device, threads)`. A
`device` argument says where to run, such as "cuda", and may name the runtime too, as "torch-cpu" does.
"""

from collections.abc import Sequence
from types import ModuleType
from typing import NamedTuple, Protocol

import numpy as np

from ocperception.core.architecture import ModelSettings
from ocperception.core.extras import needs
from ocperception.core.plugins import load_plugin
from ocperception.perception.devices import split_device
from ocperception.perception.tables import Proposals

_USUAL = {"cpu": "tuned", "cuda": "graph", "auto": "fastest"}
"""The runtime of each kind of device. Eager torch takes other devices, and the models that these do not serve."""


class View(NamedTuple):
    frame_size: tuple[int, int]
    area: tuple[int, int, int, int]
    """`x0, y0, x1, y1`. Only cells in or beside it propose objects."""


class Runtime(Protocol):
    """A stream is a series of like frames, such as one env's. Naming it may save work, and never changes a result."""

    def propose_one(self, frame: np.ndarray, stream: int = 0) -> Proposals: ...

    def propose(
        self, frames: Sequence[np.ndarray] | np.ndarray, streams: Sequence[int] | None = None
    ) -> Sequence[Proposals]: ...


class Placement(NamedTuple):
    runtime: str
    device: str

    @property
    def module(self) -> ModuleType:
        with needs("gpu", f"The {self.runtime} runtime"):
            return load_plugin(__name__, "the RUNTIME in device='RUNTIME-cpu' or 'RUNTIME-cuda'", self.runtime)

    @property
    def name(self) -> str:
        """As a `device` argument. The usual runtime of a device goes without saying."""
        return self.device if self.runtime == _usual(self.device) else f"{self.runtime}-{self.device}"


def _usual(device: str) -> str:
    return _USUAL.get(device.partition(":")[0], "torch")


def place(settings: ModelSettings, device: object) -> Placement:
    """The runtime that `device` names, or else the fastest that serves this model there.

    "auto" stays open if the tuned path serves the model, and is otherwise CUDA where there is one.
    """
    if str(device) == "auto" and (undecided := Placement(_usual("auto"), "auto")).module.serves(settings, "auto"):
        return undecided
    named, where = split_device(device)
    for runtime in [named] if named else [_usual(where), "torch"]:
        if (placement := Placement(runtime, where)).module.serves(settings, where):
            return placement
    raise ValueError(f"The {named} runtime cannot run this model on {where}. Use device={where!r}.")
