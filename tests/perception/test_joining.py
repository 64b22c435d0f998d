import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ocperception.core.games import Game
from ocperception.core.schema import SlotSchema
from ocperception.perception.bundle.classifier import Classifier, Ridge

NAMES = ("Rope", "Alien")
RIDGE = Ridge(NAMES, np.eye(2, dtype=np.float32), np.eye(3, 2, dtype=np.float32), np.zeros((4, 4), np.float32))
CLASSIFIER = Classifier(RIDGE, Game("", SlotSchema(dict.fromkeys(NAMES, 9)), (0, 0, 160, 210), in_parts=("Rope",)))


@given(st.permutations(range(7)))
def test_touching_parts_are_one_object_in_any_order_and_other_things_stay_apart(order):
    boxes = [(50, 8 * row, 51, 8 * row + 8) for row in (1, 2, 3, 4, 7)] + [(52, 8, 60, 16), (60, 8, 68, 16)]
    encodings = np.eye(2, dtype=np.float32)[[0, 0, 0, 0, 0, 1, 1]]
    found = CLASSIFIER.label((np.array(boxes, np.float32)[order], np.ones(7, np.float32), encodings[order]))
    assert sorted(zip(found.labels.tolist(), found.boxes.tolist(), strict=True)) == [
        ("Alien", [52, 8, 60, 16]),
        ("Alien", [60, 8, 68, 16]),
        ("Rope", [50, 8, 51, 40]),
        ("Rope", [50, 56, 51, 64]),
    ]
