"""What the tracker gives, and an encoder takes."""

from typing import Any, NamedTuple

import numpy as np

from ocperception.core.detections import Detections


class Tracks(NamedTuple):
    """One step's objects, in the slots of a schema."""

    slots: np.ndarray
    """(slots, 7) float32 in pixels, with the columns of `core.schema.FEATURES`. An empty slot is all zeros."""
    objects: Detections
    """Those of the filled slots, in slot order."""
    overflow: int
    """Objects that found no slot."""
    appearance: np.ndarray | None = None
    """(slots, 8) with the columns of `core.schema.APPEARANCE`, if the schema has any of those."""
    readings: np.ndarray | None = None
    """float32, in the vector's own units: the entries that `schema.reading_names` names, if there are any."""
    terrain: np.ndarray | None = None
    """(H, W) bool, for an encoder that draws it."""

    def info(self) -> dict[str, Any]:
        """What a wrapper adds to the env's `info`."""
        return {"objects": self.objects, "objects_overflow": self.overflow}
