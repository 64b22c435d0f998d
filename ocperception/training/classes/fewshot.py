"""Examples that RAM labels: the only use of labels in training."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ocperception.data.dataset import STACK
from ocperception.data.labels import Labels
from ocperception.evaluation.matching import match_boxes
from ocperception.training.classes.ridge import Example
from ocperception.training.classes.survey import Survey

MAX_SHOTS = 64
_COMMON = 100
_CANDIDATES = 1000
_LOOK_ALIKE = 0.99
"""A reject whose encoding is this close (in cosine) to an object's is that object, a frame after it left the RAM."""


def labelled_examples(survey: Survey, labels: Labels, names: Sequence[str], shots: int, seed: int) -> list[Example]:
    """The first `shots` looks of each class, and of the rejects, in an order that needs no labels.

    Up to three in four are the commonest looks, whose offsets matter most. The rest are the most unlike.
    """
    rows, taken = survey.one_sighting_each(seed), Counter[int]()
    commonest = np.argsort(-survey.counts, kind="stable")[:_COMMON].tolist()
    chosen: dict[int, Example] = {}
    for order, limit in ((commonest, 3 * shots // 4), (survey.by_novelty(_CANDIDATES, seed), shots)):
        for look in (look for look in order if look not in chosen):
            example = _label(survey, int(rows[look]), labels, names)
            if taken[example.kind] < limit:
                chosen[look] = example
                taken[example.kind] += 1
    examples = list(chosen.values())
    objects = survey.encodings[[example.look for example in examples if example.kind < len(names)]]
    if not len(objects):
        raise ValueError(f"The detector found none of the classes {', '.join(names)}. Train it for more steps.")
    return [
        one for one in examples if one.kind < len(names) or (objects @ survey.encodings[one.look]).max() < _LOOK_ALIKE
    ]


def _label(survey: Survey, row: int, labels: Labels, names: Sequence[str]) -> Example:
    truth, beside = labels[divmod(int(survey.frames[row]), STACK)].visible, survey.rows_beside(row)
    look = int(survey.looks[row])
    rows, columns = match_boxes(survey.boxes[beside], truth.boxes)
    for column in columns[rows == row - beside.start]:
        if truth.labels[column] in names:
            offsets = truth.boxes[column] - survey.boxes[row]
            return Example(look, names.index(truth.labels[column]), tuple(offsets.tolist()))
    return Example(look, len(names))
