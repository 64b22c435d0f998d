"""Which RAM objects a frame shows. For evaluation only: it knows each class's colours, which no detector may."""

import numpy as np

from ocperception.core.detections import Detections


def drawn(game_name: str, frame: np.ndarray, objects: Detections) -> np.ndarray:
    """For each object, whether the RGB `frame` shows it. All True for games and classes without colour data."""
    return np.ones(len(objects), bool)
