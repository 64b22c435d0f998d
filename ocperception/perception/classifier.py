"""Names a detector's objects from stored ridge coefficients."""

from collections.abc import Mapping, Sequence

import numpy as np

from ocperception.core.detections import UNTRACKED, Detections
from ocperception.perception.detector import Proposals
from ocperception.perception.kernel import kernel

_PREFIX = "classifier."


class Classifier:
    """One score per class and a last one for rejects: the HUD, and whatever else is not an object of the game.

    `weights` is (classes + 1, D + 1) over the unit-length encoding and a constant. `offsets` is (classes, 4): the
    pixels that move each edge of a found box onto the RAM twin's box.
    """

    def __init__(
        self, names: Sequence[str], weights: np.ndarray, offsets: np.ndarray, playfield: tuple[int, int, int, int]
    ) -> None:
        self.names = np.array(names)
        self.weights = np.array(weights, np.float32, order="C")
        self.offsets = np.array(offsets, np.float32)
        self._playfield = np.array(playfield, np.float32)

    @classmethod
    def pop_from(
        cls, tensors: dict[str, np.ndarray], names: Sequence[str], what_dim: int, playfield: tuple[int, int, int, int]
    ) -> "Classifier":
        weights, offsets = tensors.pop(f"{_PREFIX}weights"), tensors.pop(f"{_PREFIX}offsets")
        if weights.shape != (len(names) + 1, what_dim + 1) or offsets.shape != (len(names), 4):
            raise ValueError(f"the classifier does not fit {len(names)} classes and encodings of length {what_dim}")
        return cls(names, weights, offsets, playfield)

    def tensors(self) -> Mapping[str, np.ndarray]:
        return {f"{_PREFIX}weights": self.weights, f"{_PREFIX}offsets": self.offsets}

    def label(self, proposals: Proposals) -> Detections:
        boxes, classes, scores, track_ids, encodings = _label(*proposals, self.weights, self.offsets, self._playfield)
        return Detections._adopt(boxes, self.names[classes], scores, track_ids, encodings)


@kernel
def _label(
    boxes: np.ndarray,
    scores: np.ndarray,
    encodings: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    field: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    kept_boxes, kept_scores, kept_encodings = np.empty_like(boxes), np.empty_like(scores), np.empty_like(encodings)
    classes = np.empty(len(boxes), np.int64)
    length = encodings.shape[1]
    count = 0
    for index in range(len(boxes)):
        x, y = (boxes[index, 0] + boxes[index, 2]) / 2, (boxes[index, 1] + boxes[index, 3]) / 2
        if not (field[0] <= x <= field[2] and field[1] <= y <= field[3]):
            continue
        squares = 1e-12
        for column in range(length):
            squares += encodings[index, column] ** 2
            kept_encodings[count, column] = encodings[index, column]
        best, best_score = 0, -np.inf
        for kind in range(len(weights)):
            score = weights[kind, length] * np.sqrt(squares)
            for column in range(length):
                score += weights[kind, column] * encodings[index, column]
            if score > best_score:
                best, best_score = kind, score
        if best == len(offsets):
            continue
        for axis in range(2):
            low, high = boxes[index, axis] + offsets[best, axis], boxes[index, axis + 2] + offsets[best, axis + 2]
            low, high = min(low, (low + high) / 2), max(high, (low + high) / 2)
            kept_boxes[count, axis] = min(max(low, field[axis]), field[axis + 2])
            kept_boxes[count, axis + 2] = min(max(high, field[axis]), field[axis + 2])
        classes[count], kept_scores[count] = best, scores[index]
        count += 1
    untracked = np.full(count, UNTRACKED, np.int64)
    return kept_boxes[:count], classes[:count], kept_scores[:count], untracked, kept_encodings[:count]
