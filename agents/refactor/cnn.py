"""The networks that see whole frames: a CNN and a Relation Net to compare with, and a teacher's CNN."""

import torch
from torch import Tensor, nn

from ocperception.models.layers import ConvBlock

_HEADS = 2
_MAX_GRID = 10
_CELL, _WIDTH, _DILATIONS = 4, 24, (1, 2, 4)
"""Of the teacher."""


class FrameNetwork(nn.Module):
    """From uint8 (B, H, W, 3) to (B, outputs).

    Args:
        relational: Whether self-attention joins the last map's cells.
        fine: Whether it must tell small shapes apart wherever they are. It then halves the frame at each layer and
            trains with shuffled colour channels, and the CNN sums its last map's cells in place of flattening them.
    """

    grid: Tensor

    def __init__(
        self, frame_size: tuple[int, int], outputs: int, width: int, relational: bool, fine: bool = False
    ) -> None:
        super().__init__()
        self._fine, self._relational = fine, relational
        if fine:
            layers = [ConvBlock(3, width // 3, 4, 2, 1), ConvBlock(width // 3, width, 3, 2, 1)]
            rows, columns = (-(-(side // 2) // 2) for side in frame_size)
        else:
            layers = [ConvBlock(3, width, 4, 4)]
            rows, columns = (side // 4 for side in frame_size)
        while max(rows, columns) > _MAX_GRID:
            layers.append(ConvBlock(width, width, 3, 2, 1))
            rows, columns = -(-rows // 2), -(-columns // 2)
        self.convolutions = nn.Sequential(*layers, ConvBlock(width, 2 * width - 2, 3, padding=1))
        grid = torch.cartesian_prod(torch.linspace(-1, 1, rows), torch.linspace(-1, 1, columns))
        self.register_buffer("grid", grid, persistent=False)
        features, hidden = 2 * width, 4 * width
        self.relations: nn.Module = nn.Identity()
        if relational:
            self.relations = nn.TransformerEncoderLayer(features, _HEADS, features, dropout=0, batch_first=True)
        elif fine:
            self.relations = nn.Sequential(nn.Linear(features, features), nn.ReLU())
        else:
            features *= len(grid)
        norm = nn.Identity() if fine and not relational else nn.LayerNorm(hidden)  # It would hide the size of a sum.
        self.head = nn.Sequential(nn.Linear(features, hidden), norm, nn.ReLU(), nn.Linear(hidden, outputs))

    def forward(self, frames: Tensor) -> Tensor:
        if self._fine and self.training:
            frames = frames[..., torch.randperm(3)]
        cells = self.convolutions(frames.permute(0, 3, 1, 2).float().div_(255)).flatten(2).transpose(1, 2)
        cells = self.relations(torch.cat([cells, self.grid.expand(len(cells), -1, -1)], dim=2))
        if self._relational:
            return self.head(cells.amax(dim=1))
        return self.head(cells.sum(dim=1) / len(self.grid) ** 0.5 if self._fine else cells.flatten(1))


class PooledCNN(nn.Module):
    """From uint8 (B, H, W, 3) to (B, outputs). The maximum over all places makes what it learns in one hold in all."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, _WIDTH, _CELL, _CELL)
        self.context = nn.ModuleList(nn.Conv2d(_WIDTH, _WIDTH, 3, padding=gap, dilation=gap) for gap in _DILATIONS)
        self.head = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, outputs))

    def forward(self, frames: Tensor) -> Tensor:
        cells = self.stem(frames.permute(0, 3, 1, 2).float().div_(64).sub_(2)).relu()
        for layer in self.context:
            cells = layer(cells).relu()
        return self.head(cells.amax(dim=(2, 3)))
