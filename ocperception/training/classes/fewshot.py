"""Examples that RAM labels: the only use of labels in training."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from ocperception.core.boxes import sizes
from ocperception.data.dataset import STACK
from ocperception.data.labels import Labels
from ocperception.evaluation.matching import match_boxes
from ocperception.training.classes.ridge import Example
from ocperception.training.classes.survey import NothingFound, Survey

MAX_SHOTS = 64
_SCRAP_SHARE = 0.2
"""A smaller box on an object is a stray. As an example, it would give the class to all strays."""
_COMMON = 100
_CANDIDATES = 1000
_LOOK_ALIKE = 0.99
"""A reject whose encoding is this close (in cosine) to an object's is that object, a frame after it left the RAM."""


def labelled_examples(survey: Survey, labels: Labels, names: Sequence[str], shots: int, seed: int) -> list[Example]:
    """The first `shots` looks of each class, and of the rejects, in an order that needs no labels.

    Up to three in four are the commonest looks, whose offsets matter most. The rest are the most unlike.
    """
    rows = survey.one_sighting_each(seed)
    orders = np.argsort(-survey.counts, kind="stable")[:_COMMON].tolist(), survey.by_novelty(_CANDIDATES, seed)
    common, novel = ([_label(survey, int(rows[look]), labels, names) for look in order] for order in orders)

    def first(wanted: Callable[[Example], bool]) -> list[Example]:
        chosen, taken = dict[int, Example](), Counter[int]()
        for candidates, limit in ((common, 3 * shots // 4), (novel, shots)):
            for example in filter(wanted, candidates):
                if taken[example.kind] < limit and example.look not in chosen:
                    chosen[example.look] = example
                    taken[example.kind] += 1
        return list(chosen.values())

    if not (objects := first(lambda one: one.kind < len(names))):
        raise NothingFound(f"The detector found none of the classes {', '.join(names)}. Train it for more steps.")
    known = survey.encodings[[example.look for example in objects]]
    return objects + first(
        lambda one: one.kind == len(names) and (known @ survey.encodings[one.look]).max() < _LOOK_ALIKE
    )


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
