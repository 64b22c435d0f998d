"""All that passes between MOC and a model. B counts frames, N proposals a frame, and M objects in the batch."""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor


@dataclass(frozen=True)
class Guide:
    """What motion says about a batch, laid out on the model's proposals.

    Args:
        presence: (B, N) 1 where a proposal should report an object, else 0.
        certain: (B, N) bool: whether `presence` is known.
        near: (B, N) bool: the proposals close enough to an object for `boxes` to apply.
        boxes: (B, N, 4) `x0, y0, x1, y1` in pixels.
        identities: (B, N) equal for proposals that show the same sprite; -1 where unknown.
        masks: (B, H, W) 1 on moving pixels.
        weight: The share of these values that the model mixes into its own before decoding.
    """

    presence: Tensor
    certain: Tensor
    near: Tensor
    boxes: Tensor
    identities: Tensor
    masks: Tensor
    weight: float

    @property
    def taught(self) -> Tensor:
        """(B, N) bool: the proposals that any loss looks at. A model need not compute the others."""
        return self.certain | self.near


@dataclass(frozen=True)
class Objects:
    """The objects that a model found in a batch of frames.

    Args:
        frames: (M,) the frame of each object.
        proposals: (M,) the proposal that stands for it.
        boxes: (M, 4) `x0, y0, x1, y1` in pixels.
        scores: (M,) from 0 to 1.
        encodings: (M, D) what each object is like.
    """

    frames: Tensor
    proposals: Tensor
    boxes: Tensor
    scores: Tensor
    encodings: Tensor


@dataclass(frozen=True)
class ModelOutput:
    """What a model returns for a batch of B frames, with N proposals in each.

    Args:
        presence_logits: (B, N) positive where a proposal holds an object.
        boxes: (B, N, 4); valid at least where the guide is `near`, or a taught proposal's presence is over 0.5.
        objects: What the model found.
        masks: With anchors: (R, H, W), the foreground's share of each pixel in the first R <= B frames. Without: (B, N,
            rows, columns), each proposal's share of each cell.
        base_loss: The model's own loss, a scalar.
    """

    presence_logits: Tensor
    boxes: Tensor
    objects: Objects
    masks: Tensor
    base_loss: Tensor


class DiscoveryModel(Protocol):
    """A model that MOC can train."""

    cell_size: float
    """Pixels between neighbouring anchors, or a side of a mask's cell."""

    @property
    def anchors(self) -> Tensor | None:
        """(N, 4) the box around which each proposal looks. A model with masks instead has None, and gets no guide."""

    def __call__(self, frames: Tensor, guide: Guide | None, /) -> ModelOutput:
        """Find the objects of a batch.

        Args:
            frames: uint8 RGB, (B, H, W, 3).
            guide: What motion says, for a model with anchors that is trained with motion.
        """
