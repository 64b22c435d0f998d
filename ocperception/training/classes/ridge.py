"""Fits the kernel ridge classifier to a few examples a class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.kernel_ridge import KernelRidge

from ocperception.perception.classifier import Ridge, similarities
from ocperception.training.classes.survey import Survey

REJECTS = "(rejects)"
_ALPHA = 0.01


@dataclass(frozen=True)
class Example:
    look: int
    kind: int
    """The class's index; the number of classes for a reject."""
    offsets: tuple[float, ...] = (0, 0, 0, 0)
    """The true box minus the found one."""


def count_examples(examples: Sequence[Example], names: Sequence[str]) -> dict[str, int]:
    return {name: sum(one.kind == kind for one in examples) for kind, name in enumerate([*names, REJECTS])}


def fit_ridge(survey: Survey, examples: Sequence[Example], names: Sequence[str]) -> Ridge:
    chosen, kinds = np.array([(example.look, example.kind) for example in examples]).T
    encodings = survey.encodings[chosen]
    columns = np.ascontiguousarray(encodings.T)
    gram = np.array([similarities(encoding, columns) for encoding in encodings], float)
    members = kinds[:, None] == np.arange(len(names) + 1)
    weights = KernelRidge(_ALPHA, kernel="precomputed").fit((gram + gram.T) / 2, members.astype(float)).dual_coef_.T
    weights[~members.any(axis=0)] = -1  # A class without examples must never win.
    # Each example stands for the sightings that look most like it.
    support = np.bincount((survey.encodings @ columns).argmax(axis=1), survey.counts, len(examples)).astype(int) + 1
    measured, offsets = np.array([example.offsets for example in examples]), np.zeros((len(names), 4))
    for kind in set(kinds) - {len(names)}:
        offsets[kind] = np.median(np.repeat(measured[kinds == kind], support[kinds == kind], axis=0), axis=0)
    return Ridge(tuple(names), encodings, weights, offsets)
