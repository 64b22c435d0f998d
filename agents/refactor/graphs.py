"""The objects of many frames, as a GNN takes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ocperception.agents.refactor.settings import Faults
from ocperception.models.space.glimpses import cut_glimpses
from ocperception.models.space.voting import snap


@dataclass(frozen=True)
class Graphs:
    """Each of B frames has N places for objects, of which some are empty.

    Args:
        appearances: (B, N, L) uint8 patches, or features.
        boxes: (B, N, 4) `x0, y0, x1, y1` as shares of the frame.
        present: (B, N) bool.
        spare: (B, N) bool: the low-confidence proposals, which count only once `with_faults` makes them present.
    """

    appearances: Tensor
    boxes: Tensor
    present: Tensor
    spare: Tensor

    @classmethod
    def cut(cls, frames: Tensor, owners: Tensor, boxes: Tensor, spare: Tensor, patch: int) -> "Graphs":
        """From uint8 frames, and one row an object."""
        owners, order = owners.sort(stable=True)
        places = torch.arange(len(owners)) - torch.searchsorted(owners, owners)
        boxes, size = boxes[order], int(places.max()) + 1 if len(places) else 1

        def padded(rows: Tensor) -> Tensor:
            return rows.new_zeros(len(frames), size, *rows.shape[1:]).index_put((owners, places), rows)

        appearances = cut_glimpses(frames, owners, snap(boxes), patch).flatten(1)
        shares = boxes / boxes.new_tensor([frames.shape[2], frames.shape[1]] * 2)
        return cls(padded(appearances), padded(shares), padded(~spare[order]), padded(spare[order]))

    @classmethod
    def join(cls, parts: Sequence["Graphs"]) -> "Graphs":
        size = max(part.present.shape[1] for part in parts)

        def widened(column: Tensor) -> Tensor:
            return torch.cat([column, column.new_zeros(len(column), size - column.shape[1], *column.shape[2:])], dim=1)

        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(torch.cat([widened(own) for own in column]) for column in columns))

    def pack(self, size: int) -> np.ndarray:
        """(B, `size`, 1 + 4 + L) floats with the present objects first: SB3's buffers need one shape."""
        order = self.present.int().argsort(dim=1, descending=True, stable=True)[:, :size, None]
        rows = torch.cat([self.present[..., None], self.boxes, self.appearances], dim=2).take_along_dim(order, dim=1)
        return nn.functional.pad(rows, (0, 0, 0, size - rows.shape[1])).numpy()

    @classmethod
    def unpack(cls, rows: Tensor, dtype: torch.dtype) -> "Graphs":
        """Undoes `pack`, for appearances of this type."""
        present = rows[..., 0] > 0
        return cls(rows[..., 5:].to(dtype), rows[..., 1:5], present, torch.zeros_like(present))

    def __len__(self) -> int:
        return len(self.present)

    def __getitem__(self, rows: Tensor) -> "Graphs":
        return Graphs(*(column[rows] for column in vars(self).values()))

    def to(self, device: torch.device) -> "Graphs":
        return Graphs(*(column.to(device) for column in vars(self).values()))

    def with_faults(self, faults: Faults, augmentation: int = 0) -> "Graphs":
        """Each frame also gains a random number of spare proposals, up to `augmentation`."""
        wanted = faults.false + torch.randint(augmentation + 1, (len(self), 1))
        added = self.spare & (self.spare.cumsum(dim=1) <= wanted)
        kept = self.present & (torch.rand(self.present.shape) >= faults.dropped)
        return Graphs(self.appearances, self.boxes, kept | added, self.spare & ~added)
