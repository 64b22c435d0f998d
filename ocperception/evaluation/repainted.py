"""Test frames with other scenery. The true boxes say what is scenery, so it shares no rule with training."""

import numpy as np

from ocperception.motion.regions import pack, unpack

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
    colors, counts = np.unique(images[-1][outside], return_counts=True)
    scenery = colors[counts >= _SCENERY_SHARE * outside.size]
    taken, repainted = unpack(np.setdiff1d(images, scenery)).astype(int), frames.copy()
    for old in scenery:
        choices = rng.integers(256, size=(_TRIES, 3))
        contrasts = np.abs(choices[:, None] - taken).max(axis=2).min(axis=1, initial=_MIN_CONTRAST)
        repainted[images == old] = new = choices[contrasts.argmax()]
        taken = np.vstack([taken, new])
    return repainted
