"""Names a detector's looks from RAM labels: the only use of labels in training."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.kernel_ridge import KernelRidge

from ocperception.core.boxes import sizes
from ocperception.data.dataset import STACK
from ocperception.data.labels import Labels
from ocperception.evaluation.matching import match_boxes
from ocperception.training.classes.ridge import Example, similarity_matrix
from ocperception.training.classes.survey import NothingFound, Survey

MAX_SHOTS = 64
_SCRAP_SHARE = 0.2
"""A smaller box on an object is a stray. As an example, it would give the class to all strays."""
_COMMON, _NOVEL = 100, 1000
_SIGHTINGS = 4
"""That are read of each common look. RAM can be a frame ahead, and one wrong label of such a look would be costly."""
_SMOOTHING = 0.1
"""Lets a look's neighbours outvote its own label."""


@dataclass(frozen=True)
class NamedLooks:
    examples: list[Example]
    kinds: np.ndarray
    """The class of each of the survey's looks; the number of classes for a reject."""
    labels_read: int


def name_looks(survey: Survey, labels: Labels, names: Sequence[str], shots: int, seed: int) -> NamedLooks:
    """Read the labels of the commonest and of the most unlike looks, and name all looks by them.

    The first `shots` of each class are kept as examples. Up to three in four are common, whose offsets matter most.
    """
    commonest = np.argsort(-survey.counts, kind="stable")[:_COMMON].tolist()
    unlike = [look for look in survey.by_novelty(_NOVEL, seed) if look not in commonest]
    common, novel = (
        [_label(survey, row, labels, names) for row in survey.steadiest_sightings(looks, count, seed)]
        for looks, count in ((commonest, _SIGHTINGS), (unlike, 1))
    )
    looks, read = np.array([(one.look, one.kind) for one in common + novel]).T
    known = survey.encodings[looks]
    model = KernelRidge(_SMOOTHING, kernel="precomputed")
    model.fit(similarity_matrix(known, known), np.eye(len(names) + 1)[read])
    parts = np.array_split(survey.encodings, len(survey.encodings) // 4096 + 1)
    kinds = np.concatenate([model.predict(similarity_matrix(part, known)).argmax(axis=1) for part in parts])

    chosen, taken = dict[int, Example](), Counter[int]()
    for candidates, limit in ((common, 3 * shots // 4), (novel + common, shots)):
        for example in candidates:
            if example.kind == kinds[example.look] and taken[example.kind] < limit and example.look not in chosen:
                chosen[example.look] = example
                taken[example.kind] += 1
    if not (+taken).keys() - {len(names)}:
        raise NothingFound(f"The detector found none of the classes {', '.join(names)}. Train it for more steps.")
    kinds = np.where(np.isin(kinds, list(+taken)), kinds, len(names))
    return NamedLooks(list(chosen.values()), kinds, len(looks))


def _label(survey: Survey, row: int, labels: Labels, names: Sequence[str]) -> Example:
    truth, beside = labels[divmod(int(survey.frames[row]), STACK)].visible, survey.rows_beside(row)
    look = int(survey.looks[row])
    rows, columns = match_boxes(survey.boxes[beside], truth.boxes)
    for column in columns[rows == row - beside.start]:
        is_scrap = sizes(survey.boxes[row]).prod() < _SCRAP_SHARE * sizes(truth.boxes[column]).prod()
        if truth.labels[column] in names and not is_scrap:
            offsets = truth.boxes[column] - survey.boxes[row]
            return Example(look, names.index(truth.labels[column]), tuple(offsets.tolist()))
    return Example(look, len(names))
