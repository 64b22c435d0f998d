"""A picture for each class, in which its objects' boxes are filled in."""

import re

import gymnasium as gym
import numpy as np

from ocperception.core.checks import check_int
from ocperception.core.schema import MAX_FRAME_SIDE, SlotSchema
from ocperception.core.tracks import Tracks

_FILLED = 255
"""As in an image, so that code which divides by 255 needs no change."""
_ROUNDING = np.array([1e-4, 1e-4, -1e-4, -1e-4])
"""An edge that lies on a cell's border must not spill over it."""


class PlaneEncoder:
    def __init__(self, schema: SlotSchema, size: tuple[int, int] = (84, 84)) -> None:
        capacities = [kind.capacity for kind in schema.classes]
        self.space = gym.spaces.Box(0, _FILLED, (len(capacities), *size), np.uint8)
        self._slot_planes = np.repeat(np.arange(len(capacities)), capacities)
        self._scale = np.tile(np.divide(size, schema.frame_size)[::-1], 2)

    def encode(self, tracks: Tracks) -> np.ndarray:
        planes = np.zeros(self.space.shape, np.uint8)
        objects = tracks.objects
        # The first and the last cell that each box touches, so that no object is too small to show.
        cells = np.floor(objects.boxes * self._scale + _ROUNDING).astype(np.int64)
        cells[:, 2:] = np.maximum(cells[:, 2:], cells[:, :2]) + 1
        owners = self._slot_planes[objects.slots].tolist()
        for plane, (x0, y0, x1, y1) in zip(owners, np.maximum(cells, 0).tolist(), strict=True):
            planes[plane, y0:y1, x0:x1] = _FILLED
        return planes


build = PlaneEncoder


def build_with(schema: SlotSchema, size: str) -> PlaneEncoder:
    if not (sides := re.fullmatch(r"(\d{1,9})x(\d{1,9})", size)):
        raise ValueError(f"Write the planes' size as HEIGHTxWIDTH, such as observation='planes:42x42'; got {size!r}")
    height, width = (check_int("a plane's side", int(side), 1, MAX_FRAME_SIDE) for side in sides.groups())
    return PlaneEncoder(schema, (height, width))
