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


def test_motion_and_slots_travel_with_their_objects():
    tracked = Detections(two().boxes, two().labels, motion=[[1, 2], [3, 4]], slots=[0, 5])
    joined = pickle.loads(pickle.dumps(Detections.concatenate([tracked[1], two()[0]])))
    assert joined.motion.tolist() == [[3, 4], [0, 0]] and joined.slots.tolist() == [5, -1]
    assert not any(column.flags.writeable for own in (joined, two()) for column in (own.motion, own.slots))
    assert tracked == Detections(two().boxes, two().labels)
    assert Detections(motion=[]).motion.shape == (0, 2)
    with pytest.raises(ValueError, match=r"motion must have shape \(2, 2\)"):
        Detections(two().boxes, two().labels, motion=[1, 2])
