"""The presence, where and depth latents: a small convolutional trunk, and a head that runs on chosen cells only."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import cast

import torch
from torch import Tensor, nn

from ocperception.core.architecture import CELL, MAX_LOG_SCALE, TRUNK_CELL, SpaceSettings, trunk_grid
from ocperception.models.layers import ConvBlock, mlp
from ocperception.models.space.distinct_cells import CellTable, convolve, convolve_frames

Posterior = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""`Proposer.posterior` for one batch: it takes the frames' indices and the proposals."""
_INITIAL_PRESENCE_LOGIT = -4.0


class Proposer(nn.Module):
    """Proposals are numbered by trunk row, trunk column, row and column within the trunk cell, and anchor."""

    anchors: Tensor
    cells: Tensor
    mixed_precision = False

    def __init__(self, settings: SpaceSettings, frame_size: tuple[int, int]) -> None:
        super().__init__()
        self.settings = settings
        width = settings.trunk_channels
        colors = settings.pixel_channels
        self.pixels = (
            nn.Identity()
            if not colors
            else nn.Sequential(ConvBlock(3, 3 * colors, 1), ConvBlock(3 * colors, colors, 1))
        )
        self.fine = ConvBlock(colors or 3, settings.fine_channels, CELL, stride=CELL)
        self.trunk = nn.Sequential(
            ConvBlock(settings.fine_channels, width, 4, stride=2, padding=1),
            *(ConvBlock(width, width, 3, padding=dilation, dilation=dilation) for dilation in settings.dilations),
        )
        self.presence = nn.Linear(width, settings.proposals_per_trunk_cell)
        nn.init.constant_(self.presence.bias, _INITIAL_PRESENCE_LOGIT)
        self.head = mlp(settings.head_inputs, settings.head_width, 10)

        rows, columns = trunk_grid(frame_size)
        ranges = (torch.arange(count) for count in (rows, columns, 2, 2, len(settings.anchors)))
        row, column, inner_row, inner_column, anchor = torch.cartesian_prod(*ranges).T
        cells = torch.stack([2 * column + inner_column, 2 * row + inner_row], dim=1)
        centers, sizes = (cells + 0.5) * CELL, torch.tensor(settings.anchors)[anchor]
        self.register_buffer("cells", cells, persistent=False)
        self.register_buffer("anchors", torch.cat([centers - sizes / 2, centers + sizes / 2], dim=1), persistent=False)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From (B, H, W, 3) in [0, 1]: presence logits (B, N), and the fine and trunk features, channels last."""
        height, width = images.shape[1:3]
        padded = nn.functional.pad(images, (0, 0, 0, -width % TRUNK_CELL, 0, -height % TRUNK_CELL))
        # Only the convolutions, which are the bulk of the work: boxes need more digits than bfloat16 has.
        with torch.autocast(images.device.type, torch.bfloat16) if self.mixed_precision else nullcontext():
            fine = self.fine(self.pixels(padded.permute(0, 3, 1, 2)))
            trunk = self.trunk(fine)
        fine, trunk = (features.float().permute(0, 2, 3, 1) for features in (fine, trunk))
        return self.presence(trunk).flatten(1), fine, trunk

    def posterior(self, fine: Tensor, trunk: Tensor, frames: Tensor, proposals: Tensor) -> tuple[Tensor, Tensor]:
        """Means and raw spreads (M, 5) of shift x, y, log scale x, y and depth, for the given proposals."""
        window, per_cell = self.settings.window, self.settings.proposals_per_trunk_cell
        padded = nn.functional.pad(fine, (0, 0, *[window // 2] * 4))
        _, rows, columns, channels = padded.shape
        steps = torch.arange(window, device=fine.device)
        corner = (frames * rows + self.cells[proposals, 1]) * columns + self.cells[proposals, 0]
        around = (corner[:, None, None] + steps[:, None] * columns + steps).flatten()
        parent = frames * (len(self.cells) // per_cell) + proposals // per_cell
        squares = padded.reshape(-1, channels).index_select(0, around).view(len(frames), window**2 * channels)
        return self._read_head(squares, trunk.flatten(0, 2).index_select(0, parent), proposals)

    def propose(self, frames: Tensor) -> tuple[Tensor, Posterior]:
        """`forward` and `posterior` for uint8 frames, by the way that trains fastest on their device."""
        if not frames.is_cpu or self.mixed_precision or self.settings.pixel_channels:
            logits, *features = self(frames.float().div_(255))
            return logits, partial(self.posterior, *features)
        trunk = fine = convolve_frames(self.fine, frames.numpy())
        for block in self.trunk:
            trunk = convolve(cast(ConvBlock, block), trunk)
        presence = CellTable(trunk.numbers, self.presence(trunk.rows))
        return presence.gather(trunk.numbers.reshape(len(frames), -1)), partial(self._table_posterior, fine, trunk)

    def _table_posterior(
        self, fine: CellTable, trunk: CellTable, frames: Tensor, proposals: Tensor
    ) -> tuple[Tensor, Tensor]:
        owners, cells = frames.contiguous().numpy(), self.cells.numpy()[proposals.numpy()]
        squares = fine.around(owners, cells, self.settings.window)
        return self._read_head(squares, trunk.around(owners, cells // 2, 1), proposals)

    def _read_head(self, squares: Tensor, parents: Tensor, proposals: Tensor) -> tuple[Tensor, Tensor]:
        per_cell = self.settings.proposals_per_trunk_cell
        places = nn.functional.one_hot(proposals % per_cell, per_cell).to(squares.dtype)
        outputs = self.head(torch.cat([squares, parents, places], dim=1))
        return outputs[:, :5], outputs[:, 5:]

    def to_boxes(self, where: Tensor, proposals: Tensor) -> Tensor:
        anchors = self.anchors[proposals]
        centers = (anchors[:, :2] + anchors[:, 2:]) / 2 + CELL * where[:, :2]
        sizes = (anchors[:, 2:] - anchors[:, :2]) * where[:, 2:4].clamp(-MAX_LOG_SCALE, MAX_LOG_SCALE).exp()
        return torch.cat([centers - sizes / 2, centers + sizes / 2], dim=1)
