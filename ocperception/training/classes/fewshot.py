"""Names a detector's appearances from RAM labels: the only use of labels in training."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocperception.core.architecture import TRUNK_CELL
from ocperception.core.boxes import center_divergence, centered_in, sizes
from ocperception.data.dataset import STACK
from ocperception.data.labels import Labels
from ocperception.evaluation.detection.matching import MAX_DIVERGENCE, match_boxes
from ocperception.motion.sprites.parts import LONGEST_LINE, NARROW
from ocperception.training.classes.ridge import Example, classify, fit_weights
from ocperception.training.classes.sightings import NothingFound, Sightings

MAX_SHOTS = 64
_SCRAP_SHARE = 0.2
"""A smaller box on an object is a stray. As an example, it would give the class to all strays."""
_PIECE_SHARE = 0.05
_COMMON, _NOVEL = 100, 1000
_SIGHTINGS = 4
"""That are read of each common appearance. RAM can be a frame ahead, and a wrong label there would be costly."""


@dataclass(frozen=True)
class NamedAppearances:
    examples: list[Example]
    kinds: np.ndarray
    """The class of each appearance; the number of classes for a reject."""
    labels_read: int


def name_appearances(
    sightings: Sightings, labels: Labels, names: Sequence[str], shots: int, seed: int
) -> NamedAppearances:
    """Read the labels of the commonest and of the most unlike appearances, and name all appearances by them.

    The first `shots` of each class are kept as examples. Up to three in four are common, whose offsets matter most.
    """
    commonest = np.argsort(-sightings.counts, kind="stable")[:_COMMON].tolist()
    unlike = [appearance for appearance in sightings.by_novelty(_NOVEL, seed) if appearance not in commonest]
    common, novel = (
        [_label(sightings, row, labels, names) for row in sightings.steadiest_sightings(appearances, count, seed)]
        for appearances, count in ((commonest, _SIGHTINGS), (unlike, 1))
    )
    appearances, read = np.array([(one.appearance, one.kind) for one in common + novel]).T
    known = sightings.encodings[appearances]
    kinds = classify(sightings.encodings, known, fit_weights(known, read, len(names) + 1))

    chosen, taken = dict[int, Example](), Counter[int]()
    for candidates, limit in ((common, 3 * shots // 4), (novel + common, shots)):
        for example in candidates:
            if (
                example.kind == kinds[example.appearance]
                and taken[example.kind] < limit
                and example.appearance not in chosen
            ):
                chosen[example.appearance] = example
                taken[example.kind] += 1
    if not (+taken).keys() - {len(names)}:
        raise NothingFound(f"The detector found none of the classes {', '.join(names)}. Train it for more steps.")
    kinds = np.where(np.isin(kinds, list(+taken)), kinds, len(names))
    return NamedAppearances(list(chosen.values()), kinds, len(appearances))


def _label(sightings: Sightings, row: int, labels: Labels, names: Sequence[str]) -> Example:
    truth, beside = labels[divmod(int(sightings.frames[row]), STACK)].visible, sightings.rows_beside(row)
    appearance = int(sightings.appearances[row])
    found = sightings.boxes[beside]
    areas, own = sizes(truth.boxes).prod(axis=1), sightings.boxes[[row]]
    large_enough = sizes(found).prod(axis=1)[:, None] >= _SCRAP_SHARE * areas
    # Of a thing that is found in pieces only, the largest stands for it.
    pieces = sizes(found).prod(axis=1)[:, None] * (center_divergence(found, truth.boxes) <= MAX_DIVERGENCE)
    large_enough |= (pieces == pieces.max(axis=0)) & (pieces >= _PIECE_SHARE * areas)
    # A line is found in parts, which are joined later. So none of them may be stretched to the whole.
    is_line = (sizes(truth.boxes).max(axis=1) > LONGEST_LINE) & (sizes(truth.boxes).min(axis=1) <= NARROW)
    large_enough &= ~is_line | (2 * sizes(found).max(axis=1)[:, None] > sizes(truth.boxes).max(axis=1))
    rows, columns = match_boxes(found, truth.boxes, large_enough)
    for column in columns[rows == row - beside.start]:
        if truth.labels[column] in names:
            offsets = truth.boxes[column] - sightings.boxes[row]
            return Example(appearance, names.index(truth.labels[column]), tuple(offsets.tolist()))
    is_line[columns] = False
    for box, label in zip(truth.boxes[is_line], truth.labels[is_line], strict=True):
        if label in names and centered_in(own, box).all() and sizes(own).max() <= TRUNK_CELL:
            return Example(appearance, names.index(label))
    return Example(appearance, len(names))
