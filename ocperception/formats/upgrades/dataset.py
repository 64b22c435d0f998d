"""Data sets of earlier releases."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def upgrade_dataset(manifest: dict[str, Any]) -> dict[str, Any]:
    """The first ones were never shrunk, and no search reached later levels."""
    return {"shrink": {"frame_size": tuple(manifest["frame_size"])}, **manifest} | {
        "splits": {name: {"search_steps": 0, **split} for name, split in manifest["splits"].items()}
    }


def stored_levels(labels: Mapping[str, np.ndarray]) -> np.ndarray:
    """Each frame's level. The first ones recorded none, which counts as 0."""
    return labels["levels"] if "levels" in labels else np.zeros(len(labels["offsets"]) - 1, int)
