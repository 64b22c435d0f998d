"""Fits the ridge classifier and its box offsets from a few labelled examples a class."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.kernel_ridge import KernelRidge

from ocperception.data.labels import Labels
from ocperception.evaluation.matching import match_boxes
from ocperception.perception.classifier import Ridge, similarities
from ocperception.training.looks import Looks, Sighting

MAX_SHOTS = 64
REJECTS = "(rejects)"
_CANDIDATES = 1000
_RIDGE_ALPHA = 0.01
_LOOK_ALIKE = 0.99
"""A reject whose encoding is this close (in cosine) to an object's is that object, a frame after it left the RAM."""


@dataclass(frozen=True)
class Example:
    look: int
    kind: int
    """The class's index; the number of classes for a reject."""
    offsets: tuple[float, ...] = (0, 0, 0, 0)
    """The true box minus the found one."""


def labelled_examples(looks: Looks, labels: Labels, names: Sequence[str], shots: int, seed: int) -> list[Example]:
    """The first `shots` looks of each class, and of the rejects, in an order that needs no labels."""
    examples, taken = [], Counter[int]()
    for look in looks.by_novelty(_CANDIDATES, seed):
        example = _label(look, looks.sightings[look], labels, names)
        taken[example.kind] += 1
        if taken[example.kind] <= shots:
            examples.append(example)
    objects = looks.encodings[[example.look for example in examples if example.kind < len(names)]]
    if not len(objects):
        raise ValueError(f"The detector found none of the classes {', '.join(names)}. Train it for more steps.")
    return [
        one for one in examples if one.kind < len(names) or (objects @ looks.encodings[one.look]).max() < _LOOK_ALIKE
    ]


def _label(look: int, sighting: Sighting, labels: Labels, names: Sequence[str]) -> Example:
    truth = labels[sighting.position].visible
    rows, columns = match_boxes(sighting.boxes, truth.boxes)
    for column in columns[rows == sighting.row]:
        if truth.labels[column] in names:
            offsets = truth.boxes[column] - sighting.boxes[sighting.row]
            return Example(look, names.index(truth.labels[column]), tuple(offsets.tolist()))
    return Example(look, len(names))


def count_examples(examples: Sequence[Example], names: Sequence[str]) -> dict[str, int]:
    return {name: sum(one.kind == kind for one in examples) for kind, name in enumerate([*names, REJECTS])}


def fit_ridge(looks: Looks, examples: Sequence[Example], classes: int) -> Ridge:
    chosen, kinds = np.array([(example.look, example.kind) for example in examples]).T
    encodings = looks.encodings[chosen]
    columns = np.ascontiguousarray(encodings.T)
    gram = np.array([similarities(encoding, columns) for encoding in encodings], float)
    members = kinds[:, None] == np.arange(classes + 1)
    weights = (
        KernelRidge(_RIDGE_ALPHA, kernel="precomputed").fit((gram + gram.T) / 2, members.astype(float)).dual_coef_.T
    )
    weights[~members.any(axis=0)] = -1  # A class without examples must never win.
    # Each example stands for the sightings that look most like it.
    support = np.bincount((looks.encodings @ columns).argmax(axis=1), looks.counts, len(examples)).astype(int) + 1
    measured, offsets = np.array([example.offsets for example in examples]), np.zeros((classes, 4))
    for kind in set(kinds) - {classes}:
        offsets[kind] = np.median(np.repeat(measured[kinds == kind], support[kinds == kind], axis=0), axis=0)
    return Ridge(encodings, weights, offsets)
