"""From a vector to what the network reads, by way of a short summary that the replay keeps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ocperception.agents.features.egocentric import PLACE, PRESENT, EgocentricView, distances, offsets
from ocperception.agents.features.names import removed_inputs, vector_inputs
from ocperception.agents.set_q import layout
from ocperception.core.schema import (
    CAMERA_NAMES,
    MOTION_UNIT,
    POSE,
    SCENERY_NAMES,
    TURNING,
    SlotSchema,
    frame_scale,
)

_NEAREST = 10
"""Objects that are read one by one."""
_VERTICAL_WEIGHT = 0.7
ENCODING = ("relative", "by_looks", "grid", "neighbours")
"""The settings that an encoder takes, and an agent stores."""


class SetBatch(NamedTuple):
    """For a batch."""

    objects: np.ndarray
    """(objects, padded inputs): those of the first state, then of the second, and so on."""
    ends: np.ndarray
    """For each state, the row after its last object."""
    overview: np.ndarray
    """The player, each class as a whole, the gauges, the camera and the terrain."""
    scenery: np.ndarray


class SetEncoder:
    """For one schema.

    Args:
        schema: With at least `present`, `x` and `y`.
        without: Classes, slots and entries that are blanked before anything is read.
        relative: Whether offsets count from the player, if a class has that role, or else from the frame's centre.
        by_looks: Whether colour and size tell objects of one class apart, if the vector has colours.
        grid: Whether the player's place is also read on a grid.
        neighbours: Whether each object comes with the nearest one of another class.
    """

    def __init__(
        self,
        schema: SlotSchema,
        without: Sequence[str] = (),
        *,
        relative: bool = True,
        by_looks: bool = True,
        grid: bool = True,
        neighbours: bool = True,
    ) -> None:
        if not {"present", "x", "y"} <= set(schema.features):
            raise ValueError(f"This learner needs the features present, x and y; got {schema.features}")
        self.schema, self.without = schema, tuple(without)
        self.encoding = dict(zip(ENCODING, (relative, by_looks, grid, neighbours), strict=True))
        self._by_looks, self._grid = by_looks and "red" in schema.features, layout.GRID_INPUTS * grid
        self._neighbours = layout.NEIGHBOUR_INPUTS * neighbours
        self._kept = ~removed_inputs(schema, vector_inputs(schema), without)
        if not self._kept.any():
            raise ValueError(f"Without {', '.join(without)}, the agent would see nothing. Leave out less.")
        self._has_player, zoom = relative and schema.player_slot is not None, frame_scale(schema.frame_size)
        self._view = EgocentricView(schema, relative, zoom=zoom)
        capacities = [kind.capacity for kind in self._view.classes]
        self._kinds, self._classes = np.repeat(np.arange(len(capacities)), capacities), len(capacities)
        self._nearest = int(np.clip(sum(capacities) - self._has_player, 1, _NEAREST))
        self._size = np.array(schema.frame_size[::-1], np.float32) / zoom
        has_pose = not set(POSE).isdisjoint(schema.features)
        self._columns, pose = (layout.STATE + 1, layout.POSE_INPUTS) if has_pose else (layout.FACING, 0)
        if not set(TURNING).isdisjoint(schema.features):
            self._columns, pose = layout.SPIN + 1, layout.POSE_INPUTS + layout.TURNING_INPUTS
        readings, scenery = len(schema.reading_names), len(SCENERY_NAMES) * schema.scenery
        self._readings_at = (1 + self._nearest) * self._columns + self._classes * layout.CLASS_COLUMNS
        self._camera = self._readings_at + np.flatnonzero([name in CAMERA_NAMES for name in schema.reading_names])
        self.summary_size = self._readings_at + readings
        of_overview = (
            layout.PLAYER_INPUTS + self._classes * layout.CLASS_INPUTS + pose + readings - scenery + self._grid
        )
        self.input_sizes = layout.OBJECT_INPUTS + self._classes + pose + self._neighbours, of_overview, scenery

    def visible(self, vectors: np.ndarray) -> np.ndarray:
        """A float32 copy, with zeros for what is left out."""
        return np.multiply(vectors, self._kept, dtype=np.float32, order="C")

    def summarize(self, vectors: np.ndarray) -> np.ndarray:
        """(batch, `summary_size`) from (batch, entries)."""
        vectors, summaries = self.visible(vectors), np.zeros((len(vectors), self.summary_size), np.float32)
        summaries[:, self._readings_at :] = vectors[:, self.schema.slot_entries :]
        if len(self._camera):  # Like an object's motion, in which single pixels count.
            pixels = summaries[:, self._camera] * MOTION_UNIT
            summaries[:, self._camera] = 2 * pixels / (3 + np.abs(pixels))
        summaries[:, PLACE], tables = self._size / 2, self._view.table(vectors)
        if self._has_player:
            np.copyto(summaries[:, : self._columns], tables[:, 0, : self._columns], where=tables[:, :1, PRESENT] != 0)
            tables[:, 0, PRESENT] = 0
        tables[..., PLACE] = offsets(tables, summaries[:, PLACE])
        ranks = distances(tables[..., PLACE], tables[..., PRESENT] > 0, _VERTICAL_WEIGHT)
        layout.summarize(tables, ranks, self._kinds, self._nearest, self._columns, self._by_looks, summaries)
        return summaries

    def inputs(self, summaries: np.ndarray, shifts: np.ndarray | None = None) -> SetBatch:
        """`shifts` (batch, 2) moves all objects but the player."""
        shifts = np.zeros((len(summaries), 2), np.float32) if shifts is None else shifts
        shape = self._nearest, self._columns, self._classes, self._size, self._by_looks, self._grid, self._neighbours
        return SetBatch(*layout.expand(summaries, shifts, *shape, *self.input_sizes))
