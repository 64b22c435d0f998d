"""Objects from the masks of a model that has no boxes of its own."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ocperception.models.outputs import ModelOutput, Objects

_MAX_BOX_SHARE = 0.1
"""Of the frame. A slot that spreads wider holds background."""


def output_from_masks(masks: Tensor, encodings: Tensor, base_loss: Tensor, cell_size: int) -> ModelOutput:
    """The output of a model with K slots. A slot's box is that of the largest connected patch of cells that it wins.

    Args:
        masks: (B, K, rows, columns), which sum to 1 over the slots.
        encodings: (B, K, D), one for each slot.
        base_loss: The model's own loss, a scalar.
        cell_size: Pixels a side of a mask's cell.

    Example:
        >>> winners = torch.zeros(1, 8, 8, dtype=torch.long)
        >>> winners[0, 2:4, 5] = 1
        >>> masks = torch.nn.functional.one_hot(winners).permute(0, 3, 1, 2).float()
        >>> output_from_masks(masks, torch.ones(1, 2, 3), torch.zeros(()), 4).objects.boxes.tolist()
        [[20.0, 8.0, 24.0, 16.0]]
    """
    boxes, scores = np.zeros((*masks.shape[:2], 4), np.float32), np.zeros(masks.shape[:2], np.float32)
    shares, winners = (part.cpu().numpy() for part in masks.detach().max(dim=1))
    for frame, own in enumerate(winners):
        for slot in np.unique(own):
            patches, _ = ndimage.label(own == slot, np.ones((3, 3)))
            largest = np.bincount(patches.ravel())[1:].argmax()
            rows, columns = ndimage.find_objects(patches)[largest]
            if own[rows, columns].size <= _MAX_BOX_SHARE * own.size:
                boxes[frame, slot] = columns.start, rows.start, columns.stop, rows.stop
                scores[frame, slot] = shares[frame][patches == largest + 1].mean()
    all_boxes, presence = (torch.from_numpy(array).to(masks.device) for array in (cell_size * boxes, scores))
    found = (presence > 0.5).nonzero(as_tuple=True)
    objects = Objects(found[0], found[1], all_boxes[found], presence[found], encodings[found])
    return ModelOutput(presence.logit(eps=1e-6), all_boxes, objects, masks, base_loss)
