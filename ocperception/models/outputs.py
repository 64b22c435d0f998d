"""All that passes between MOC and a model. B counts frames, N proposals a frame, and M objects in the batch."""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor


@dataclass(frozen=True)
class Guide:
    """What motion says about a batch, laid out on the model's proposals."""

    presence: Tensor
    """(B, N) 1 where a proposal should report an object, else 0."""
    certain: Tensor
    """(B, N) bool: whether `presence` is known."""
    near: Tensor
    """(B, N) bool: the proposals close enough to an object for `boxes` to apply."""
    boxes: Tensor
    """(B, N, 4) `x0, y0, x1, y1` in pixels."""
    identities: Tensor
    """(B, N) equal for proposals that show the same sprite; -1 where unknown."""
    masks: Tensor
    """(B, H, W) 1 on moving pixels."""
    weight: float
    """The share of these values that the model mixes into its own before decoding."""

    @property
    def taught(self) -> Tensor:
        """(B, N) bool: the proposals that any loss looks at. A model need not compute the others."""
        return self.certain | self.near


@dataclass(frozen=True)
class Objects:
    frames: Tensor
    """(M,) the frame of each object."""
    proposals: Tensor
    """(M,) the proposal that stands for it."""
    boxes: Tensor
    """(M, 4)"""
    scores: Tensor
    """(M,)"""
    encodings: Tensor
    """(M, D)"""


@dataclass(frozen=True)
class ModelOutput:
    presence_logits: Tensor
    """(B, N)"""
    boxes: Tensor
    """(B, N, 4); valid at least where the guide is `near`, or a taught proposal's presence is over 0.5."""
    objects: Objects
    masks: Tensor
    """With anchors: (R, H, W), the foreground's share of each pixel in the first R <= B frames.
    Without: (B, N, rows, columns), each proposal's share of each cell."""
    base_loss: Tensor
    """The model's own loss, a scalar."""


class DiscoveryModel(Protocol):
    """A model that MOC can train."""

    cell_size: float
    """Pixels between neighbouring anchors, or a side of a mask's cell."""

    @property
    def anchors(self) -> Tensor | None:
        """(N, 4) the box around which each proposal looks. A model with masks instead has None, and gets no guide."""

    def __call__(self, frames: Tensor, guide: Guide | None, /) -> ModelOutput:
        """`frames` is uint8 RGB (B, H, W, 3)."""
