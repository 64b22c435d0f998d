"""A motion source for envs in which each episode has one of many steady backgrounds."""

import numpy as np

from ocperception.motion.blobs import pack
from ocperception.motion.scenery.backgrounds import mode_image

_STRIDE = 4
_MODE_FRAMES = 64
_SAME_SHARE = 0.6
"""Frames that are equal in this share of their pixels have one backdrop."""
_SPRITE_SHARE = 0.3
"""A colour that comes and goes on over this share of the backdrops is a sprite's."""
_MIN_CHANGE = 24


class Backdrops:
    """What differs from the mode image of the frames that have the same background, pixel for pixel."""

    sample_size = 3000

    def fit(self, frames: np.ndarray) -> None:
        thumbnails, waiting = np.stack([_thumbnail(pack(frame)) for frame in frames]), np.arange(len(frames))
        groups = []
        while len(waiting):
            same = (thumbnails[waiting] == thumbnails[waiting[0]]).mean(axis=1) >= _SAME_SHARE
            members, waiting = waiting[same], waiting[~same]
            groups.append(np.stack([pack(frame) for frame in frames[members[:: -(-len(members) // _MODE_FRAMES)]]]))
        # A sprite that often stands in one place gets into the mode. Its colours betray it: they come and go on
        # most backgrounds.
        passing = [np.unique(images[images != mode_image(images, np.ones(images.shape, bool))]) for images in groups]
        colors, counts = np.unique(np.concatenate(passing), return_counts=True)
        sprite_colors = colors[counts > max(1, _SPRITE_SHARE * len(groups))]
        modes = [mode_image(images, ~np.isin(images, sprite_colors)) for images in groups]
        self._backgrounds, self._thumbnails = np.stack(modes), np.stack([_thumbnail(mode) for mode in modes])

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        image = pack(stack[time])
        background = self._backgrounds[(self._thumbnails == _thumbnail(image)).sum(axis=1).argmax()]
        changes = [np.abs((image >> shift & 255) - (background >> shift & 255)) for shift in (0, 8, 16)]
        return np.maximum.reduce(changes) > _MIN_CHANGE


def _thumbnail(image: np.ndarray) -> np.ndarray:
    return image[1::_STRIDE, 1::_STRIDE].ravel()
