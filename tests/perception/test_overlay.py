import numpy as np
import pytest

from ocperception import Detections
from ocperception.perception.overlay import SCALE, draw_objects


@pytest.mark.parametrize("names", [["Player", "Ball", "Enemy"], [f"Object{number}" for number in range(40)]])
def test_each_class_keeps_a_colour_of_its_own(names):
    def color(name):
        objects = Detections([[10, 10, 20, 20]], [name])
        drawn = draw_objects(np.zeros((30, 30, 3), np.uint8), objects, class_names=names)
        return drawn[15 * SCALE, 10 * SCALE - 3].astype(int)

    colors = np.array([color(name) for name in names])
    gaps = np.abs(colors[:, None] - colors).sum(axis=2)
    assert gaps[np.triu_indices(len(names), 1)].min() > 10
