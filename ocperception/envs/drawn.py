"""Which RAM objects a frame shows. For evaluation only: it knows each class's colours, which no detector may."""

import numpy as np

from ocperception.core.detections import Detections
from ocperception.games import find_game


def drawn(game_name: str, frame: np.ndarray, objects: Detections) -> np.ndarray:
    """For each object, whether a frame shows it: by its class's rule in a checked game, and by contrast in others.

    Args:
        game_name: As ALE spells it.
        frame: An RGB frame.
        objects: What RAM reports for that frame.

    Example:
        >>> frame = np.zeros((210, 160, 3), np.uint8)
        >>> frame[100:102, 50:52] = 236
        >>> drawn("Tennis", frame, Detections([[50, 100, 52, 102], [50, 120, 52, 122]], ["Ball", "BallShadow"]))
        array([ True, False])
    """
    return find_game(game_name).drawn(frame, objects)
