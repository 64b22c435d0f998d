"""Replaces what does not move with random pictures, so that nothing relies on the demonstrations' backgrounds."""

import numpy as np

from ocperception.agents.tasks.pictures import make_backgrounds
from ocperception.motion.sources.backdrops import Backdrops
from ocperception.motion.targets import TrainingExample

_PICTURES = 1000


class BackgroundSwap:
    """The pictures are photos with mixed channels, other contrast and speckles. `share` of the frames get one."""

    def __init__(self, side: int, share: float) -> None:
        rng, photos = np.random.default_rng(0), make_backgrounds("photo", "train", side, _PICTURES) / 255
        mixes = rng.permuted(np.tile(np.eye(3), (_PICTURES, 1, 1)), axis=2) + rng.normal(0, 0.6, (_PICTURES, 3, 3))
        colors = (photos - 0.5) @ mixes[:, None] + rng.uniform(0, 0.6, (_PICTURES, 1, 1, 3))
        speckles = rng.standard_t(3, (*photos.shape[:3], 1)) + rng.normal(0, 0.3, photos.shape)
        colors += speckles * rng.uniform(0, 0.12, (_PICTURES, 1, 1, 1))
        self._pictures, self._share = (255 * colors.clip(0, 1)).astype(np.uint8), share

    def _swap(self, frame: np.ndarray, moving: np.ndarray, rng: np.random.Generator) -> None:
        picture = np.rot90(self._pictures[rng.integers(_PICTURES)], rng.integers(4))[..., rng.permutation(3)]
        np.copyto(frame, picture, where=~moving[..., None])

    def in_examples(self, examples: list[TrainingExample], rng: np.random.Generator) -> None:
        """Change a detector's batch in place."""
        for example in examples:
            if rng.random() < self._share:
                self._swap(example.frame, example.mask, rng)

    def in_frames(self, frames: np.ndarray, rng: np.random.Generator) -> None:
        """Change demonstrations in place."""
        source = Backdrops()
        source.fit(frames[:: -(-len(frames) // source.sample_size)])
        for index in np.flatnonzero(rng.random(len(frames)) < self._share):
            self._swap(frames[index], source.mask(frames, index), rng)
