"""Names a detector's objects from stored kernel ridge coefficients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ocperception.core.detections import UNTRACKED, Detections
from ocperception.core.games import Game
from ocperception.core.kernel import kernel, reordering_kernel
from ocperception.perception.calibration import MAX_DISTANCE, Calibration
from ocperception.perception.health import Sight
from ocperception.perception.runtimes import Proposals

_PREFIX = "classifier."
_ARRAYS = ("examples", "weights", "offsets")
_REJECTED, _LEFT_OUT = -1, -2
_MAX_BITS = 63
_DOUBTFUL_SCORE = 0.5
"""A proposal has a higher presence, so a lower score marks a thing that resembles no example."""
_REMEMBERED = 509
"""Encodings, each with its choice. Sprites repeat exactly."""
SAME_LOOK = 0.999
"""The similarity from which an encoding takes an example's own offsets."""


@dataclass(frozen=True, eq=False)
class Ridge:
    """Scores an encoding by its `similarities` to a few examples: for each class, and last for rejects."""

    names: tuple[str, ...]
    """The classes as training found them, before any renaming."""
    examples: np.ndarray
    """(N, D) encodings of unit length."""
    weights: np.ndarray
    """(classes + 1, N)"""
    offsets: np.ndarray
    """(classes + N, 4) the pixels that move each edge of a found box onto the RAM twin's box: for each class, and
    for what looks exactly like each example."""

    @classmethod
    def pop_from(cls, tensors: dict[str, np.ndarray], names: Sequence[str], length: int) -> "Ridge":
        examples, weights, offsets = (tensors.pop(_PREFIX + name) for name in _ARRAYS)
        count, classes = len(examples), len(names)
        if (examples.shape, weights.shape, offsets.shape) != (
            (count, length),
            (classes + 1, count),
            (classes + count, 4),
        ):
            raise ValueError(f"the classifier does not fit {classes} classes and encodings of length {length}")
        return cls(tuple(map(str, names)), examples, weights, offsets)

    def tensors(self) -> Mapping[str, np.ndarray]:
        return {_PREFIX + name: np.asarray(getattr(self, name), np.float32) for name in _ARRAYS}


class Classifier:
    """Labels proposals. It leaves out rejects, unknown things, the HUD, and the classes that `game`'s schema lacks."""

    def __init__(self, ridge: Ridge, game: Game, limits: Calibration | None = None, scale: int = 1) -> None:
        """Without `limits`, nothing is strange. `scale` takes boxes from the network's pixels to the full frame's."""
        reported, names = game.schema.class_names, list(map(game.renamed, ridge.names))
        single = {kind.name for kind in game.schema.classes if kind.capacity == 1}
        distances = np.full((2, len(ridge.weights)), MAX_DISTANCE) if limits is None else (limits.doubt, limits.unknown)
        self._scale = np.float32(scale) if scale > 1 else None
        self._labels = np.array(reported)
        self._arrays = (
            np.array(ridge.examples.T, np.float32, order="C"),
            np.array(ridge.weights, np.float32, order="C"),
            np.array(ridge.offsets, np.float32, order="C"),
            np.array([*(_LEFT_OUT if name is None else reported.index(name) for name in names), _REJECTED]),
            np.array(game.playfield, np.float32),
            np.array(distances, np.float32),
            sum(1 << kind for kind, name in enumerate(names[: _MAX_BITS - 1]) if name in single),
            np.full((_REMEMBERED, ridge.examples.shape[1] + 3), np.nan, np.float32),
        )

    def label(self, proposals: Proposals) -> Detections:
        return self.sight(proposals).objects

    def sight(self, proposals: Proposals) -> Sight:
        boxes, classes, scores, track_ids, encodings, things, strange, sure = _label(*proposals, self._arrays)
        if self._scale is not None:
            boxes *= self._scale
        objects = Detections._adopt(boxes, self._labels[classes], scores, track_ids, encodings)
        return Sight(objects, things, strange, sure)


@reordering_kernel
def similarities(encoding: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """1 / (1 + distance) to each column of `examples`, at unit length. Its sharp peak keeps close looks apart."""
    squares = np.float32(1e-12)
    for value in encoding:
        squares += value * value
    scale, distances = np.float32(1) / np.sqrt(squares), np.zeros(examples.shape[1], np.float32)
    for axis in range(len(encoding)):
        value = encoding[axis] * scale
        for example in range(len(distances)):
            difference = value - examples[axis, example]
            distances[example] += difference * difference
    for example in range(len(distances)):
        distances[example] = np.float32(1) / (np.float32(1) + np.sqrt(distances[example]))
    return distances


@reordering_kernel
def choose(encoding: np.ndarray, examples: np.ndarray, weights: np.ndarray) -> tuple[int, int, float]:
    """The class, the row of its offsets, and the distance to the nearest example."""
    near = similarities(encoding, examples)
    best, best_score = 0, np.float32(-1e30)
    for kind in range(len(weights)):
        score = np.float32(0)
        for example in range(len(near)):
            score += weights[kind, example] * near[example]
        if score > best_score:
            best, best_score = kind, score
    nearest = int(np.argmax(near))
    return best, len(weights) - 1 + nearest if near[nearest] >= SAME_LOOK else best, 1 / near[nearest] - 1


@kernel
def _label(
    boxes: np.ndarray,
    scores: np.ndarray,
    encodings: np.ndarray,
    arrays: tuple,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, int, int, int]:
    examples, weights, offsets, reported, field, limits, single, known = arrays
    kept_boxes, kept_scores, kept_encodings = np.empty_like(boxes), np.empty_like(scores), np.empty_like(encodings)
    classes = np.empty(len(boxes), np.int64)
    length = encodings.shape[1]
    count = things = strange = sure = once = twice = thrice = 0
    for index in range(len(boxes)):
        x, y = (boxes[index, 0] + boxes[index, 2]) / 2, (boxes[index, 1] + boxes[index, 3]) / 2
        if not (field[0] <= x <= field[2] and field[1] <= y <= field[3]):
            continue
        place, is_known = np.float32(encodings[index, 0]).view(np.uint32) % np.uint32(_REMEMBERED), True
        for column in range(length):
            is_known &= known[place, column] == encodings[index, column]
        if not is_known:
            for column in range(length):
                known[place, column] = encodings[index, column]
            known[place, length], known[place, length + 1], known[place, length + 2] = choose(
                encodings[index], examples, weights
            )
        best, row, distance = int(known[place, length]), int(known[place, length + 1]), known[place, length + 2]
        if reported[best] == _LEFT_OUT:
            continue
        is_strange = distance > limits[0, best]
        things, strange = things + 1, strange + is_strange
        if reported[best] == _REJECTED or distance > limits[1, best]:
            continue
        bit = 1 << min(best, _MAX_BITS - 1)
        sure, once, twice, thrice = sure | bit * (not is_strange), once | bit, twice | once & bit, thrice | twice & bit
        for axis in range(2):
            low, high = boxes[index, axis] + offsets[row, axis], boxes[index, axis + 2] + offsets[row, axis + 2]
            low, high = min(low, (low + high) / 2), max(high, (low + high) / 2)
            kept_boxes[count, axis] = min(max(low, field[axis]), field[axis + 2])
            kept_boxes[count, axis + 2] = min(max(high, field[axis]), field[axis + 2])
        for column in range(encodings.shape[1]):
            kept_encodings[count, column] = encodings[index, column]
        classes[count], kept_scores[count] = reported[best], scores[index]
        if is_strange:
            kept_scores[count] *= _DOUBTFUL_SCORE * limits[0, best] / distance
        count += 1
    untracked = np.full(count, UNTRACKED, np.int64)
    kept = kept_boxes[:count], classes[:count], kept_scores[:count], untracked, kept_encodings[:count]
    return *kept, things, strange, sure & ~(thrice & single)
