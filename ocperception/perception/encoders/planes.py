"""A picture for each class, in which its objects' boxes are filled in; one of the terrain; and one of bars."""

import re

import gymnasium as gym
import numpy as np

from ocperception.core.checks import check_int
from ocperception.core.schema import APPEARANCE, CAMERA_NAMES, GAUGE, MAX_FRAME_SIDE, POSE, STATES, TERRAIN, SlotSchema
from ocperception.core.tracks import Tracks

_FILLED = 255
"""As in an image, so that code which divides by 255 needs no change."""
_SHADE = 16
"""By which each state darkens a box. Facing right darkens it by all states once, and facing left twice."""
_POSE = [APPEARANCE.index(feature) for feature in POSE]
_ROUNDING = np.array([1e-4, 1e-4, -1e-4, -1e-4])
"""An edge that lies on a cell's border must not spill over it."""


class PlaneEncoder:
    def __init__(self, schema: SlotSchema, size: tuple[int, int] = (84, 84)) -> None:
        capacities = [kind.capacity for kind in schema.classes]
        self.draws_terrain = TERRAIN in schema.frame_features
        self._bars = sum(name.startswith(GAUGE) or name in CAMERA_NAMES for name in schema.reading_names)
        if self._bars > size[0]:
            raise ValueError(f"The gauges and the camera need planes that are {self._bars} high or more; got {size[0]}")
        count = len(capacities) + self.draws_terrain + bool(self._bars)
        self.space = gym.spaces.Box(0, _FILLED, (count, *size), np.uint8)
        self._slot_planes = np.repeat(np.arange(len(capacities)), capacities)
        self._scale = np.tile(np.divide(size, schema.frame_size)[::-1], 2)
        self._shown_pose = np.isin(POSE, schema.features) if set(POSE) & set(schema.features) else None
        if self.draws_terrain:
            self._terrain_plane = len(capacities)
            self._rows, self._columns = map(_shares, size, schema.frame_size)
        self._low, self._high = (bound[schema.slot_entries :][: self._bars] for bound in schema.bounds())
        self._row_bars = np.arange(size[0]) * self._bars // size[0]

    def encode(self, tracks: Tracks) -> np.ndarray:
        planes = np.zeros(self.space.shape, np.uint8)
        objects = tracks.objects
        # The first and the last cell that each box touches, so that no object is too small to show.
        cells = np.floor(objects.boxes * self._scale + _ROUNDING).astype(np.int64)
        cells[:, 2:] = np.maximum(cells[:, 2:], cells[:, :2]) + 1
        owners = self._slot_planes[objects.slots].tolist()
        fills = [_FILLED] * len(owners) if self._shown_pose is None else self._fills(tracks)
        for plane, fill, (x0, y0, x1, y1) in zip(owners, fills, np.maximum(cells, 0).tolist(), strict=True):
            planes[plane, y0:y1, x0:x1] = fill
        if self.draws_terrain:
            assert tracks.terrain is not None
            planes[self._terrain_plane] = np.rint(self._rows @ tracks.terrain @ self._columns.T * _FILLED)
        if self._bars:
            assert tracks.readings is not None
            width = planes.shape[2]
            lengths = (tracks.readings[: self._bars] - self._low) / (self._high - self._low) * width
            # A bar's last cell is as bright as it is full, so that small changes show.
            planes[-1] = np.rint((lengths[:, None] - np.arange(width)).clip(0, 1) * _FILLED)[self._row_bars]
        return planes

    def _fills(self, tracks: Tracks) -> list[int]:
        assert tracks.appearance is not None
        facing, state = np.rint(tracks.appearance[tracks.objects.slots][:, _POSE] * self._shown_pose).T
        return (_FILLED - _SHADE * (STATES * (facing % 3) + state)).astype(int).tolist()


def _shares(cells: int, pixels: int) -> np.ndarray:
    """(cells, pixels): how much of each cell each pixel covers."""
    edges = np.arange(pixels + 1) * cells / pixels - np.arange(cells)[:, None]
    return np.diff(edges.clip(0, 1)).astype(np.float32)


build = PlaneEncoder


def build_with(schema: SlotSchema, size: str) -> PlaneEncoder:
    if not (sides := re.fullmatch(r"(\d{1,9})x(\d{1,9})", size)):
        raise ValueError(f"Write the planes' size as HEIGHTxWIDTH, such as observation='planes:42x42'; got {size!r}")
    height, width = (check_int("a plane's side", int(side), 1, MAX_FRAME_SIDE) for side in sides.groups())
    return PlaneEncoder(schema, (height, width))
