"""The detector in eager torch, on any device. It is the reference for the other runtimes."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
import torch

from ocperception.core.architecture import ModelSettings
from ocperception.core.torch_state import exact_convolutions, torch_defaults
from ocperception.models.build import build_model
from ocperception.perception.bundle.network import Network
from ocperception.perception.bundle.small import is_small
from ocperception.perception.runtimes import Proposals, View

_BATCH = 64
_MODELS: WeakKeyDictionary[Network, dict[tuple[tuple[int, int], str], torch.nn.Module]] = WeakKeyDictionary()
"""A model keeps nothing between frames, so runtimes share it."""


def serves(settings: ModelSettings, device: str) -> bool:
    return True


class TorchRuntime:
    def __init__(self, network: Network, view: View, device: str, threads: int) -> None:
        self.model, self._area, self._device = shared_model(network, view.frame_size, device), view.area, device

    def propose_one(self, frame: np.ndarray, stream: int = 0) -> Proposals:
        return self.propose(frame[None])[0]

    @torch_defaults()
    def propose(
        self, frames: Sequence[np.ndarray] | np.ndarray, streams: Sequence[int] | None = None
    ) -> list[Proposals]:
        """Each batch goes to the device in one transfer, and all its objects come back in another."""
        found = []
        for start in range(0, len(frames), _BATCH):
            batch = torch.from_numpy(np.array(frames[start : start + _BATCH], order="C")).to(self._device)
            with exact_convolutions():
                objects = self.model.detect(batch, self._area)  # type: ignore[operator]
            columns = [objects.frames, objects.boxes, objects.scores, objects.encodings]
            table = torch.column_stack([column.float() for column in columns]).cpu().numpy()
            for rows in np.split(table, np.searchsorted(table[:, 0], np.arange(1, len(batch)))):
                found.append((rows[:, 1:5].copy(), rows[:, 5].copy(), rows[:, 6:].copy()))
        return found


build = TorchRuntime


def shared_model(network: Network, frame_size: tuple[int, int], device: str) -> torch.nn.Module:
    """A network as a torch model in evaluation mode, loaded once for all runtimes."""
    models = _MODELS.setdefault(network, {})
    if (frame_size, device) not in models:
        models[frame_size, device] = _load_model(network, frame_size, device)
    return models[frame_size, device]


@torch_defaults()
def _load_model(network: Network, frame_size: tuple[int, int], device: str) -> torch.nn.Module:
    with torch.random.fork_rng([]):  # Layers draw initial weights from the user's generator.
        model = build_model(network.settings, frame_size)
    state = {name: torch.from_numpy(tensor.copy()) for name, tensor in network.tensors.items()}
    if is_small(state):  # What it lacks serves training alone.
        state |= {name: own for name, own in model.state_dict().items() if not is_small([name])}
    try:
        model.load_state_dict(state)
    except RuntimeError as error:
        raise ValueError(f"the weights do not fit the settings ({error})") from error
    return model.to(device).eval()
