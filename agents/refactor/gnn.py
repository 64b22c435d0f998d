"""The student: PointConv or EdgeConv over each object's patch encoding and box."""

import torch
from torch import Tensor, nn

from ocperception.agents.refactor.graphs import Graphs
from ocperception.agents.refactor.settings import GraphSettings
from ocperception.core.extras import require_extra

_PLACE = 4
"""Centre and size."""
_PLACE_SCALE = 4.0
_SHARPNESS = (3.0, 12.0)
"""Saturating copies of an offset let a small network tell left from right up close."""


def _dense(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        *(nn.Linear(inputs, width), nn.LayerNorm(width), nn.ReLU()),
        *(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs)),
    )


class _Message(nn.Module):
    """Both layers put the difference of two places last."""

    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.layers = _dense(inputs + _PLACE * len(_SHARPNESS), width, outputs)

    def forward(self, edges: Tensor) -> Tensor:
        return self.layers(torch.cat([edges, *((gain * edges[:, -_PLACE:]).tanh() for gain in _SHARPNESS)], dim=1))


class _Images(nn.Unflatten):
    def forward(self, input: Tensor) -> Tensor:
        # Max-pooling is several times slower with the channels first.
        return super().forward(input).contiguous(memory_format=torch.channels_last)


def _patch_encoder(settings: GraphSettings, appearance_size: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    if settings.convolutions:
        layers.append(_Images(1, (3, settings.patch, settings.patch)))
        for inputs, outputs in zip((3, *settings.convolutions), settings.convolutions, strict=False):
            layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.MaxPool2d(2), nn.GroupNorm(1, outputs), nn.ReLU()]
        layers.append(nn.Flatten())
        appearance_size = settings.convolutions[-1] * (settings.patch >> len(settings.convolutions)) ** 2
    return nn.Sequential(
        *layers, nn.Linear(appearance_size, settings.width), nn.ReLU(), nn.Linear(settings.width, settings.encoding)
    )


def _warped(patches: Tensor, spread: float) -> Tensor:
    maps = torch.eye(2, 3) + spread * torch.randn(len(patches), 2, 3)
    grid = nn.functional.affine_grid(maps.to(patches), list(patches.shape), align_corners=False)
    patches = patches.take_along_dim(torch.rand(len(patches), 3, 1, 1).argsort(dim=1).to(patches.device), dim=1)
    return nn.functional.grid_sample(patches, grid, "nearest", "border", align_corners=False)


class GraphNetwork(nn.Module):
    """From `Graphs` to (B, outputs). A frame without objects pools to zeros.

    Args:
        appearance_size: The numbers in an object's patch, or in its features.
        outputs: One an action, or one for a sum.
    """

    def __init__(self, settings: GraphSettings, appearance_size: int, outputs: int) -> None:
        require_extra("torch_geometric", "gnn", "A GNN student")
        from torch_geometric.nn import EdgeConv, MaxAggregation, PointNetConv, SumAggregation

        super().__init__()
        self.settings, self.appearance_size, self.outputs = settings, appearance_size, outputs
        self.encoder = _patch_encoder(settings, appearance_size)
        pooled, width = settings.width if settings.head else outputs, settings.width
        if settings.layer == "edge-conv":
            self.layer = EdgeConv(_Message(2 * (settings.encoding + _PLACE), width, pooled))
            self.node: nn.Module = nn.Identity()
        else:
            self.layer = PointNetConv(_Message(settings.encoding + _PLACE, width, width), add_self_loops=False)
            self.node = _dense(width + settings.encoding, width, pooled)
        self.pool = MaxAggregation() if settings.pooling == "max" else SumAggregation()
        self.head = _dense(pooled, width, outputs) if settings.head else nn.Identity()

    def forward(self, graphs: Graphs) -> Tensor:
        present = graphs.present
        owners = present.nonzero()[:, 0]
        appearances, (low, high) = graphs.appearances[present], graphs.boxes[present].chunk(2, dim=1)
        if appearances.dtype == torch.uint8:  # Patches come with their channels last.
            appearances = appearances.unflatten(1, (-1, 3)).transpose(1, 2).flatten(1) / 127.5 - 1
            if self.training and self.settings.warp and len(appearances):
                appearances = _warped(
                    appearances.unflatten(1, (3, self.settings.patch, -1)), self.settings.warp
                ).flatten(1)
        encodings = self.encoder(appearances)
        places = _PLACE_SCALE * torch.cat([(low + high - 1) / 2, high - low], dim=1)
        edges, hearing = self._edges(present)
        if self.settings.layer == "edge-conv":
            nodes = self.layer(torch.cat([encodings, places], dim=1), edges)
        else:
            nodes = torch.cat([self.layer(encodings, places, edges), encodings], dim=1)
        return self.head(self.pool(self.node(nodes[hearing]), owners[hearing], dim_size=len(graphs)))

    def _edges(self, present: Tensor) -> tuple[Tensor, Tensor]:
        """(2, E) senders and receivers, with loops; and which nodes receive."""
        counts = present.sum(dim=1)
        nodes = torch.arange(int(counts.sum()), device=present.device)
        firsts, sizes = (counts.cumsum(0) - counts).repeat_interleave(counts), counts.repeat_interleave(counts)
        if self.settings.edges == "none":
            return nodes.expand(2, -1), nodes
        if self.settings.edges == "star":
            return torch.stack([nodes, firsts]), firsts.unique()
        receivers = nodes.repeat_interleave(sizes)
        turns = torch.arange(len(receivers), device=present.device) - (sizes.cumsum(0) - sizes)[receivers]
        return torch.stack([firsts[receivers] + turns, receivers]), nodes
