"""The detector in eager torch, on any device. It is the reference for the tuned CPU path."""

from collections.abc import Mapping

import numpy as np
import torch

from ocperception.core.architecture import SpaceSettings
from ocperception.models.space.model import Space
from ocperception.perception.detector import Proposals

_BATCH = 64


class TorchRuntime:
    def __init__(
        self,
        tensors: Mapping[str, np.ndarray],
        settings: SpaceSettings,
        frame_size: tuple[int, int],
        area: tuple[int, int, int, int],
        device: str,
    ) -> None:
        with torch.random.fork_rng([]):  # Layers draw initial weights from the user's generator.
            model = Space(settings, frame_size)
        model.load_state_dict({name: torch.from_numpy(tensor.copy()) for name, tensor in tensors.items()})
        self.model = model.to(device).eval()
        self._area, self._device = area, device

    def propose(self, frames: np.ndarray) -> list[Proposals]:
        found: list[Proposals] = []
        for start in range(0, len(frames), _BATCH):
            batch = torch.from_numpy(np.array(frames[start : start + _BATCH], order="C")).to(self._device)
            objects = self.model.detect(batch, self._area)
            columns = [objects.frames[:, None].float(), objects.boxes, objects.scores[:, None], objects.encodings]
            table = torch.cat(columns, dim=1).cpu().numpy()
            for rows in np.split(table, np.searchsorted(table[:, 0], np.arange(1, len(batch)))):
                found.append((rows[:, 1:5].copy(), rows[:, 5].copy(), rows[:, 6:].copy()))
        return found

    def propose_one(self, frame: np.ndarray) -> Proposals:
        return self.propose(frame[None])[0]
