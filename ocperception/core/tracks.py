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
    """(slots, 4) with the columns of `core.schema.APPEARANCE`, if the schema has any of those."""
    scenery: np.ndarray | None = None
    """The entries that `core.schema.SCENERY_NAMES` names, if the schema has them."""

    def info(self) -> dict[str, Any]:
        """What a wrapper adds to the env's `info`."""
        return {"objects": self.objects, "objects_overflow": self.overflow}
