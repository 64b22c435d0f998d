"""Whether terrain matters in a game: whether there is any among the places where the player goes."""

import numpy as np

from ocperception.core.schema import frame_scale
from ocperception.perception.readings.terrain import TALLY, read_terrain
from ocperception.training.readings.sample import Sample

_FRAMES = 64
_LEAST_RANGE = 0.1
"""Of the frame, each way. A player that keeps to a line has no way to find."""
_LEAST_SHARE = 0.08


def terrain_share(sample: Sample, is_player: np.ndarray, playfield: tuple[int, int, int, int]) -> float:
    """In a usual frame, of the area over which the player ranges."""
    size = sample.frames.shape[2:4]
    rows = np.flatnonzero(is_player & (sample.places[:, 1] > 0))
    rows = rows[np.bincount(sample.places[rows, 0])[sample.places[rows, 0]] == 1]  # Of two, one is a stray.
    if len(rows) < _FRAMES:
        return 0
    (x0, y0), (x1, y1) = np.quantile(sample.slots[rows, 1:3], [0.02, 0.98], axis=0).astype(int).clip(0)
    if y1 - y0 < _LEAST_RANGE * size[0] or x1 - x0 < _LEAST_RANGE * size[1]:
        return 0
    shares, area, nothing = [], np.array(playfield), np.zeros(0, np.float32)
    for row in rows[:: len(rows) // _FRAMES]:
        stack, mask = sample.places[row, 0], np.ones(size, bool)
        own = sample.in_last_frame(stack)
        frame, slots = sample.frames[stack, 1], sample.slots[own]
        read_terrain(frame, slots, row - own.start, frame_scale(size), area, np.empty(TALLY), True, mask, nothing)
        shares.append(mask[y0:y1, x0:x1].mean())
    return float(np.median(shares))


def has_terrain(sample: Sample, is_player: np.ndarray, playfield: tuple[int, int, int, int]) -> bool:
    return terrain_share(sample, is_player, playfield) >= _LEAST_SHARE
