"""Names a detector's appearances from RAM labels: the only use of labels in training."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocperception.core.architecture import TRUNK_CELL
from ocperception.core.boxes import center_divergence, centered_in, centers, sizes
from ocperception.core.schema import SlotSchema
from ocperception.data.dataset import STACK
from ocperception.data.labels import Labels
from ocperception.evaluation.detection.matching import MAX_DIVERGENCE, match_boxes
from ocperception.motion.sprites.parts import LONGEST_LINE, NARROW
from ocperception.training.classes.ridge import RAM_LEAD, Example, classify, fit_weights
from ocperception.training.classes.sightings import NothingFound, Sightings

MAX_SHOTS = 64
_SCRAP_SHARE = 0.2
"""A smaller box on an object is a stray. As an example, it would give the class to all strays."""
_PIECE_SHARE = 0.05
_COMMON, _NOVEL, _OUTSIDE = 100, 1000, 25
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


def widen_to_named(
    playfield: tuple[int, int, int, int], sightings: Sightings, labels: Labels, schema: SlotSchema, seed: int
) -> tuple[tuple[int, int, int, int], int]:
    """With the rows of what was taken for a display but is of a class in `schema`. Also the number of labels read."""
    (left, top, right, bottom), names, height = playfield, schema.class_names, schema.frame_size[0]
    if (inside := centered_in(sightings.boxes, playfield)).all():
        return playfield, 0
    outside = sightings.only(~inside)
    rows = outside.steadiest_sightings(np.argsort(-outside.counts, kind="stable")[:_OUTSIDE].tolist(), _SIGHTINGS, seed)
    named = [row for row in rows if _label(outside, row, labels, names).kind < len(names)]
    edges = outside.boxes[named if len(named) >= _SIGHTINGS else [], 1::2].clip(0, height).astype(int).ravel().tolist()
    return (left, min([top, *edges]), right, max([bottom, *edges])), len(rows)


def _label(sightings: Sightings, row: int, labels: Labels, names: Sequence[str]) -> Example:
    truth, beside = labels[divmod(int(sightings.frames[row]), STACK)].visible, sightings.rows_beside(row)
    appearance, own = int(sightings.appearances[row]), sightings.boxes[row]
    # A line is found in parts, which are joined later. So none of them may be stretched to the whole.
    sides = np.sort(sizes(truth.boxes))
    is_part = (sides[:, 0] <= NARROW) & (sides[:, 1] > LONGEST_LINE) & (sizes(own).max() <= TRUNK_CELL)
    for column in _boxes_under(sightings.boxes[beside], row - beside.start, truth.boxes, is_part):
        if truth.labels[column] in names:
            offsets = (truth.boxes[column] - own) * ~is_part[column]
            return Example(appearance, names.index(truth.labels[column]), tuple(offsets.tolist()))
    return Example(appearance, len(names))


def _boxes_under(found: np.ndarray, index: int, truth: np.ndarray, is_part: np.ndarray) -> np.ndarray:
    """The true box that is paired with one of the `found`, or else those under it that no whole thing has taken."""
    areas, true_areas = sizes(found).prod(axis=1)[:, None], sizes(truth).prod(axis=1)
    large_enough = areas >= _SCRAP_SHARE * true_areas
    # Of a thing that is found in pieces only, the largest stands for it.
    pieces = areas * (center_divergence(found, truth) <= MAX_DIVERGENCE)
    large_enough |= (pieces == pieces.max(axis=0)) & (pieces >= _PIECE_SHARE * true_areas)
    # The middle of a large thing, such as a platform, is near to much that has a box of its own.
    misfits = np.abs(found[:, None] - truth).max(axis=2) > 2 * RAM_LEAD
    large_enough &= ~misfits | misfits.all(axis=1, keepdims=True)
    rows, columns = match_boxes(found, truth, large_enough)
    if index in rows:
        return columns[rows == index]
    center = centers(found[index])
    lies_on = ((truth[:, :2] - RAM_LEAD <= center) & (center <= truth[:, 2:] + RAM_LEAD)).all(axis=1)
    partners = np.zeros(len(truth))
    partners[columns] = sizes(found[rows]).max(axis=1)
    return np.flatnonzero(lies_on & np.where(is_part, partners <= TRUNK_CELL, large_enough[index] & (partners == 0)))
