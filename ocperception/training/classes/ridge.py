"""Fits the kernel ridge classifier to a few examples a class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from ocperception.core.boxes import sizes
from ocperception.perception.bundle.classifier import Ridge
from ocperception.training.classes.sightings import Sightings

REJECTS = "(rejects)"
_ALPHA = 1e-3
RAM_LEAD = 2
"""Pixels."""


@dataclass(frozen=True)
class Example:
    appearance: int
    kind: int
    """The class's index; the number of classes for a reject."""
    offsets: tuple[float, ...] = (0, 0, 0, 0)
    """The true box minus the found one."""


def count_examples(examples: Sequence[Example], names: Sequence[str]) -> dict[str, int]:
    return {name: sum(one.kind == kind for one in examples) for kind, name in enumerate([*names, REJECTS])}


def similarity_matrix(encodings: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """The classifier's kernel, between rows of unit length."""
    return 1 / (1 + cdist(encodings, examples))


def fit_weights(encodings: np.ndarray, kinds: np.ndarray, classes: int) -> np.ndarray:
    """(classes, examples) the kernel ridge regression from the examples' encodings to their classes."""
    members = np.eye(classes)[kinds]
    model = KernelRidge(_ALPHA, kernel="precomputed").fit(similarity_matrix(encodings, encodings), members)
    return np.where(members.any(axis=0)[:, None], model.dual_coef_.T, -1)  # A class without examples must never win.


def classify(encodings: np.ndarray, examples: np.ndarray, weights: np.ndarray) -> np.ndarray:
    parts = np.array_split(encodings, len(encodings) // 4096 + 1)  # Bounds the memory.
    return np.concatenate([(similarity_matrix(part, examples) @ weights.T).argmax(axis=1) for part in parts])


def fit_ridge(sightings: Sightings, examples: Sequence[Example], names: Sequence[str]) -> Ridge:
    chosen, kinds = np.array([(example.appearance, example.kind) for example in examples]).T
    encodings = sightings.encodings[chosen]
    weights = fit_weights(encodings, kinds, len(names) + 1)
    return Ridge(tuple(names), encodings, weights, _fit_offsets(sightings, examples, len(names)))


def _fit_offsets(sightings: Sightings, examples: Sequence[Example], classes: int) -> np.ndarray:
    """A class gets its examples' median, and an example keeps its own, unless that is a mere small shift.

    Such a shift is more likely RAM being a frame ahead than a property of the pose.
    """
    chosen, kinds = np.array([(example.appearance, example.kind) for example in examples]).T
    measured, usual = np.array([example.offsets for example in examples], float), np.zeros((classes, 4))
    # Each example stands for the sightings that resemble it most.
    nearest = cdist(sightings.encodings, sightings.encodings[chosen]).argmin(axis=1)
    support = np.sqrt(np.bincount(nearest, sightings.counts, len(examples))).astype(int) + 1
    own, telling = measured.copy(), sizes(measured).any(axis=1) | (np.abs(measured) > RAM_LEAD).any(axis=1)

    def median(among: np.ndarray) -> np.ndarray:
        return np.median(np.repeat(measured[among], support[among], axis=0), axis=0)

    for kind in set(kinds) - {classes}:
        usual[kind] = median(kinds == kind)
        if (shifted := (kinds == kind) & ~telling).any():
            own[shifted] = median(shifted)
    return np.vstack([usual, own])
