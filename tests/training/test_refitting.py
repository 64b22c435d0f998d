import numpy as np
import pytest

from ocperception.core.readings import Gauge, Readings
from ocperception.training.readings.refitting import refitted

OLD = Readings((Gauge("GaugeA", "Fuel", (4, 5, 6), (2, 2, 2), 0),), states={"Cube": (1, 2)})
FRAMES = np.zeros((2, 16, 16, 3), np.uint8)


def test_a_recoloured_gauge_keeps_its_name_and_takes_the_new_colour():
    elsewhere, same = Gauge("GaugeA", "GaugeA", (4,), (12,), 7), Gauge("GaugeB", "GaugeB", (5, 6), (3, 3), 0xFFFFFF)
    new = Readings((elsewhere, same), states={"Cube": (8, 9)})
    expected = Readings((Gauge("GaugeA", "Fuel", (5, 6), (3, 3), 0xFFFFFF),), states={"Cube": (8, 9)})
    assert refitted(OLD, new, ~FRAMES) == expected
    assert refitted(OLD, Readings(), FRAMES) == OLD
    with pytest.warns(UserWarning, match="Fuel was not found"):
        refitted(OLD, Readings(), ~FRAMES)
