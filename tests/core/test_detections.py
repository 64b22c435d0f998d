import pickle

import numpy as np
import pytest

from ocperception import Detections


def two():
    return Detections([[0, 0, 2, 4], [10, 10, 14, 26]], ["Ball", "Player"], encodings=np.eye(2))


def test_empty_is_valid():
    assert len(Detections()) == 0
    assert Detections().boxes.shape == (0, 4)
    assert Detections([], []) == Detections.concatenate([])


def test_is_frozen_and_does_not_alias_its_input():
    boxes = np.array([[0, 0, 2, 4]], np.float32)
    objects = Detections(boxes, ["Ball"])
    boxes[0, 0] = 1
    assert objects.boxes[0, 0] == 0
    with pytest.raises(ValueError, match="read-only"):
        pickle.loads(pickle.dumps(objects)).boxes[0, 0] = 1
    with pytest.raises(AttributeError):
        objects.boxes = boxes


def test_equality_is_by_value():
    assert two() == two() == pickle.loads(pickle.dumps(two()))
    assert two() != two()[::-1]
    assert two() != Detections(two().boxes, two().labels)


def test_numpy_keeps_each_as_one_object():
    assert np.array([two(), two()], dtype=object).tolist() == [two(), two()]


def test_subsets_keep_columns_together():
    player = two()[two().labels == "Player"]
    assert player == two()[1]
    assert player.centers.tolist() == [[12, 18]]
    assert player.encodings.tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3, 4], ["A"]), r"shape \(N, 4\)"),
        (([[5, 5, 2, 2]], ["A"]), "not x, y, w, h"),
        (([[0, 0, np.nan, 2]], ["A"]), "finite"),
        (([[0, 0, 1, 1]], ["A", "B"]), "labels"),
        (([[0, 0, 1, 1]], ["A"], [1, 1]), "scores"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        Detections(*arguments)
