"""Test frames with other scenery. The true boxes say what is scenery, so it shares no rule with training."""

import numpy as np

from ocperception.motion.augment.repainting import count_colors, first_distinct, replace_colors
from ocperception.motion.blobs import pack, unpack

_SCENERY_SHARE = 0.02
_MIN_CONTRAST = 40
"""In the channel that differs most."""
_TRIES = 256


def with_other_scenery(frames: np.ndarray, boxes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each colour that covers 2% of the last of `frames` outside `boxes` becomes a random one, wherever it occurs.

    The new colours stand out from each other and from those that stay.
    """
    images = np.stack([pack(frame) for frame in frames])
    outside = np.ones(images.shape[1:], bool)
    for x0, y0, x1, y1 in boxes.astype(int).tolist():
        outside[y0:y1, x0:x1] = False
    colors, counts = count_colors(images[-1], outside)
    scenery = colors[counts >= _SCENERY_SHARE * outside.size]
    nowhere = np.zeros_like(outside)
    taken = unpack(np.setdiff1d(np.concatenate([count_colors(image, ~nowhere)[0] for image in images]), scenery))
    staying, repainted = len(taken), frames.copy()
    for _ in scenery:
        choices = rng.integers(256, size=(_TRIES, 3))
        taken = np.vstack([taken, choices[first_distinct(choices, taken.astype(np.int64), _MIN_CONTRAST)]])
    for frame, image in zip(repainted, images, strict=True):
        replace_colors(frame, image, scenery, taken[staying:].astype(np.uint8), nowhere)
    return repainted
