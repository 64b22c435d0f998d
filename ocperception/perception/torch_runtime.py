"""The detector in eager torch, on any device. It is the reference for the tuned CPU path."""

from collections.abc import Mapping

import numpy as np
import torch
from torch.nn.functional import normalize

from ocperception.core.architecture import ModelSettings
from ocperception.models.build import build_model
from ocperception.perception.classifier import SAME_LOOK, Ridge
from ocperception.perception.detector import Proposals
from ocperception.perception.torch_state import torch_defaults

_BATCH = 64


class TorchRuntime:
    @torch_defaults()
    def __init__(
        self,
        tensors: Mapping[str, np.ndarray],
        settings: ModelSettings,
        frame_size: tuple[int, int],
        area: tuple[int, int, int, int],
        device: str,
    ) -> None:
        with torch.random.fork_rng([]):  # Layers draw initial weights from the user's generator.
            model = build_model(settings, frame_size)
        try:
            model.load_state_dict({name: torch.from_numpy(tensor.copy()) for name, tensor in tensors.items()})
        except RuntimeError as error:
            raise ValueError(f"the weights do not fit the settings ({error})") from error
        self.model = model.to(device).eval()
        self._area, self._device = area, device
        self._ridges: dict[Ridge, list[torch.Tensor]] = {}

    def propose(self, frames: np.ndarray) -> list[Proposals]:
        return [proposals for proposals, _ in self.propose_and_classify(frames, None)]

    def propose_one(self, frame: np.ndarray) -> Proposals:
        return self.propose(frame[None])[0]

    @torch_defaults()
    def propose_and_classify(self, frames: np.ndarray, ridge: Ridge | None) -> list[tuple[Proposals, np.ndarray]]:
        """Each batch goes to the device in one transfer, and all its objects come back in another."""
        found = []
        for start in range(0, len(frames), _BATCH):
            batch = torch.from_numpy(np.array(frames[start : start + _BATCH], order="C")).to(self._device)
            objects = self.model.detect(batch, self._area)
            choices = (
                objects.frames.new_zeros(len(objects.frames), 3)
                if ridge is None
                else self._classify(objects.encodings, ridge)
            )
            columns = [objects.frames, choices, objects.boxes, objects.scores, objects.encodings]
            table = torch.column_stack([column.float() for column in columns]).cpu().numpy()
            for rows in np.split(table, np.searchsorted(table[:, 0], np.arange(1, len(batch)))):
                proposals = rows[:, 4:8].copy(), rows[:, 8].copy(), rows[:, 9:].copy()
                found.append((proposals, rows[:, 1:4].copy()))
        return found

    def _classify(self, encodings: torch.Tensor, ridge: Ridge) -> torch.Tensor:
        if ridge not in self._ridges:
            arrays = ridge.examples, ridge.weights
            self._ridges[ridge] = [torch.tensor(array, dtype=torch.float32, device=self._device) for array in arrays]
        examples, weights = self._ridges[ridge]
        # Through a matrix product, small distances would lose their precision.
        distances = torch.cdist(normalize(encodings), examples, compute_mode="donot_use_mm_for_euclid_dist")
        similarities = (1 + distances).reciprocal()
        kinds, (closest, nearest) = (similarities @ weights.T).argmax(dim=1), similarities.max(dim=1)
        rows = torch.where(closest >= SAME_LOOK, len(ridge.names) + nearest, kinds)
        return torch.stack([kinds.float(), rows.float(), 1 / closest - 1], dim=1)
