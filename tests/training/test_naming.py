"""Which sightings RAM's labels name."""

from types import SimpleNamespace

import numpy as np

from ocperception import Detections
from ocperception.training.classes.fewshot import name_appearances
from ocperception.training.classes.sightings import Sightings

FRAMES = 20


def always(*boxes):
    """Each box has a look of its own, and is in every frame."""
    looks = np.tile(np.arange(len(boxes)), FRAMES)
    return Sightings(
        np.arange(FRAMES).repeat(len(boxes)), np.array(boxes, float)[looks], looks, np.eye(len(boxes)), FRAMES
    )


class SameLabels:
    def __init__(self, **boxes):
        self.visible = Detections(list(boxes.values()), list(boxes))

    def __getitem__(self, _):
        return SimpleNamespace(visible=self.visible)


def test_the_largest_piece_names_a_thing_unless_the_whole_is_found():
    labels = SameLabels(Diver=(10, 10, 20, 30), Boat=(50, 10, 70, 20))
    fins, eye, boat, flag = (12, 24, 18, 28), (14, 19, 16, 21), (50, 11, 70, 21), (57, 13, 63, 17)
    assert name_appearances(always(fins, eye, boat, flag), labels, ["Diver", "Boat"], 16, 0).kinds.tolist() == [
        0,
        2,
        1,
        2,
    ]
