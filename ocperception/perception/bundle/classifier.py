"""Names a detector's objects from stored kernel ridge coefficients."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ocperception.core.architecture import MOST_PROPOSALS
from ocperception.core.detections import UNTRACKED, Detections
from ocperception.core.games import Game
from ocperception.kernels.block import Block, FloatRows, Floats, Ints
from ocperception.kernels.compiling import reordering_subkernel, step_kernel, subkernel
from ocperception.perception.bundle.joining import join_parts
from ocperception.perception.health.calibration import MAX_DISTANCE, MAX_WATCHED, Calibration
from ocperception.perception.tables import ENCODING, KIND, SCORE, SOURCE_ID, ObjectTable, Proposals, ProposalTable

_PREFIX = "classifier."
_ARRAYS = ("examples", "weights", "offsets")
_REJECTED, _LEFT_OUT = -1, -2
_DOUBTFUL_SCORE = 0.5
"""A proposal has a higher presence, so a lower score marks a thing that resembles no example."""
_REMEMBERED = 2039
"""Encodings, each with its choice. Sprites repeat exactly."""
SAME_SPRITE = 0.999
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

    def small(self) -> "Ridge":
        """As a small bundle stores it."""
        tensors = {name: own.astype(np.float16).astype(np.float32) for name, own in self.tensors().items()}
        return self.pop_from(tensors, self.names, self.examples.shape[1])

    def tensors(self) -> Mapping[str, np.ndarray]:
        return {_PREFIX + name: np.asarray(getattr(self, name), np.float32) for name in _ARRAYS}


class Classifier(Block):
    """Labels proposals. It leaves out rejects, unknown things, the HUD, and the classes that `game`'s schema lacks.

    Its kernels hold the GIL, so threads can share one.
    """

    examples: FloatRows
    """One in each column."""
    weights: FloatRows
    offsets: FloatRows
    reported: Ints
    """For each found class, its place in the schema."""
    in_parts: Ints
    """For each found class, whether its objects are parts of longer ones."""
    is_part: Ints
    groups: Ints
    field: Floats
    limits: FloatRows
    """For each found class, the distances from which a thing is strange, and unknown."""
    single: int
    """A bit for each found class that has one slot."""
    scale: float
    known: FloatRows
    near: Floats

    # Of the latest frame, for the health signal.
    things: int
    """Proposals in the playfield, without those of classes that the user has left out."""
    strange: int
    """Those of them that resemble no example."""
    sure: int
    """A bit for each found class that has a familiar object, unless it has one slot and three objects."""

    def __init__(self, ridge: Ridge, game: Game, limits: Calibration | None = None, scale: int = 1) -> None:
        """Without `limits`, nothing is strange. `scale` takes boxes from the network's pixels to the full frame's."""
        reported, names = game.schema.class_names, list(map(game.renamed, ridge.names))
        single = {kind.name for kind in game.schema.classes if kind.capacity == 1}
        single -= set(map(game.renamed, game.in_parts))
        super().__init__(
            examples=ridge.examples.T,
            weights=ridge.weights,
            offsets=ridge.offsets,
            reported=[*(_LEFT_OUT if name is None else reported.index(name) for name in names), _REJECTED],
            in_parts=[name in game.in_parts for name in ridge.names],
            is_part=np.zeros(MOST_PROPOSALS),
            groups=np.zeros(MOST_PROPOSALS),
            field=game.playfield,
            limits=np.full((2, len(ridge.weights)), MAX_DISTANCE) if limits is None else (limits.doubt, limits.unknown),
            single=sum(1 << kind for kind, name in enumerate(names[:MAX_WATCHED]) if name in single),
            scale=scale,
            known=np.full((_REMEMBERED, ridge.examples.shape[1] + 3), np.nan),
            near=np.zeros(len(ridge.examples)),
        )
        self.names = tuple(reported)

    def label(self, proposals: Proposals) -> Detections:
        return self.label_rows(ProposalTable.of([proposals]).rows)

    def label_rows(self, rows: np.ndarray) -> Detections:
        """One frame's rows of a `ProposalTable`."""
        if rows.shape[1] != ENCODING + len(self.examples):  # The kernels do not check their indices.
            raise ValueError(f"Expected encodings of length {len(self.examples)}; got {rows.shape[1] - ENCODING}")
        named = np.empty_like(rows)
        return ObjectTable(named, np.array([[0, _label(self.address, rows, named)]]), self.names).detections(0)


classifier_at = Classifier.finder()


@step_kernel
def _label(address: int, proposals: np.ndarray, named: np.ndarray) -> int:
    return name_proposals(classifier_at(address), proposals, named)


@reordering_subkernel
def similarities(encoding: np.ndarray, examples: np.ndarray, near: np.ndarray) -> None:
    """1 / (1 + distance) to each column of `examples`, at unit length. Its sharp peak keeps similar sprites apart."""
    squares = np.float32(1e-12)
    for axis in range(len(encoding)):
        squares += encoding[axis] * encoding[axis]
    scale = np.float32(1) / math.sqrt(squares)
    for example in range(len(near)):
        near[example] = 0
    for axis in range(len(encoding)):
        value = encoding[axis] * scale
        for example in range(len(near)):
            difference = value - examples[axis, example]
            near[example] += difference * difference
    for example in range(len(near)):
        near[example] = np.float32(1) / (np.float32(1) + math.sqrt(near[example]))


@reordering_subkernel
def choose(encoding: np.ndarray, examples: np.ndarray, weights: np.ndarray, near: np.ndarray) -> tuple[int, int, float]:
    """The class, the row of its offsets, and the distance to the nearest example. `near` is room to work in."""
    similarities(encoding, examples, near)
    best, best_score, nearest, most = 0, np.float32(-1e30), 0, np.float32(0)
    for kind in range(len(weights)):
        score = np.float32(0)
        for example in range(len(near)):
            score += weights[kind, example] * near[example]
        if score > best_score:
            best, best_score = kind, score
    for example in range(len(near)):
        if near[example] > most:
            nearest, most = example, near[example]
    return best, len(weights) - 1 + nearest if most >= SAME_SPRITE else best, 1 / most - 1  # type: ignore[return-value]


@subkernel
def name_proposals(own: Classifier, proposals: np.ndarray, named: np.ndarray) -> int:
    """From one frame's rows of a `ProposalTable` to those of an `ObjectTable`. Returns their number.

    A proposal's kind is set to whether it is known: reported, or left out on purpose.
    """
    field, known, length = own.field, own.known, len(own.examples)
    count = parts = things = strange = sure = once = twice = thrice = 0
    for index in range(len(proposals)):
        row, encoding = proposals[index], proposals[index, ENCODING:]
        x, y = (row[0] + row[2]) / 2, (row[1] + row[3]) / 2
        row[KIND] = 1
        if not (field[0] <= x <= field[2] and field[1] <= y <= field[3]):
            continue
        choice, is_known = known[np.float32(encoding[0]).view(np.uint32) % np.uint32(_REMEMBERED)], True
        for column in range(length):
            is_known &= choice[column] == encoding[column]
        if not is_known:
            for column in range(length):
                choice[column] = encoding[column]
            choice[length], choice[length + 1], choice[length + 2] = choose(
                encoding, own.examples, own.weights, own.near
            )
        best, offsets, distance = int(choice[length]), own.offsets[int(choice[length + 1])], choice[length + 2]
        if own.reported[best] == _LEFT_OUT:
            continue
        is_strange = distance > own.limits[0, best]
        things, strange = things + 1, strange + is_strange
        if own.reported[best] == _REJECTED or distance > own.limits[1, best]:
            row[KIND] = 0
            continue
        bit, kept = 1 << min(best, MAX_WATCHED), named[count]
        sure, once, twice, thrice = sure | bit * (not is_strange), once | bit, twice | once & bit, thrice | twice & bit
        for column in range(len(row)):
            kept[column] = row[column]
        for axis in range(2):
            low, high = row[axis] + offsets[axis], row[axis + 2] + offsets[axis + 2]
            middle = (low + high) * np.float32(0.5)
            kept[axis] = min(max(min(low, middle), field[axis]), field[axis + 2]) * own.scale
            kept[axis + 2] = min(max(max(high, middle), field[axis]), field[axis + 2]) * own.scale
        kept[KIND], kept[SOURCE_ID] = own.reported[best], UNTRACKED
        if is_strange:
            kept[SCORE] *= _DOUBTFUL_SCORE * own.limits[0, best] / distance
        own.is_part[min(count, MOST_PROPOSALS - 1)] = own.in_parts[best]
        count, parts = count + 1, parts + own.in_parts[best]
    own.things, own.strange, own.sure = things, strange, sure & ~(thrice & own.single)
    return join_parts(named, count, own.is_part, own.groups, own.scale) if parts and count <= MOST_PROPOSALS else count
