"""Refits a classifier to all that its detector has seen, as it was and repainted. It reads no label."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge as LinearRidge
from sklearn.preprocessing import normalize

from ocperception.core.boxes import centered_in, sizes
from ocperception.data.dataset import STACK, Stacks
from ocperception.evaluation.detection.matching import match_boxes
from ocperception.motion.augment.repainting import repaint
from ocperception.motion.sources import MotionSource
from ocperception.motion.targets import TrainingExample
from ocperception.perception.bundle.classifier import Ridge
from ocperception.perception.runtimes import Runtime
from ocperception.training.classes.naming import FoundClasses
from ocperception.training.classes.ridge import similarity_matrix
from ocperception.training.classes.sightings import Sightings

_FRAMES = 600
_MAX_APPEARANCES = 1500
"""Of a class. Crowds would take long, and drown the rare classes."""
_MOST_PROTOTYPES, _ALL_PROTOTYPES = 32, 400
"""Of a class, and of all together."""
_MIN_AREA_SHARE = 0.4
_CLASS_BALANCE = 0.3
"""At 1, all classes would weigh the same."""
_ALPHA = 1e-3


@dataclass(frozen=True)
class _Appearances:
    encodings: np.ndarray
    kinds: np.ndarray
    counts: np.ndarray


def broaden(
    classes: FoundClasses,
    sightings: Sightings,
    stacks: Stacks,
    runtime: Runtime,
    source: MotionSource | None,
    seed: int,
) -> Ridge:
    """`sightings` cover the playfield. Without a `source` to tell scenery from objects, nothing is repainted."""
    rng, groups = np.random.default_rng(seed), [_Appearances(sightings.encodings, classes.kinds, sightings.counts)]
    if source is not None:
        groups.append(_repainted_appearances(classes, sightings, stacks, runtime, source, rng))
    return _refit(classes.ridge, groups, rng)


def _repainted_appearances(
    classes: FoundClasses,
    sightings: Sightings,
    stacks: Stacks,
    runtime: Runtime,
    source: MotionSource,
    rng: np.random.Generator,
) -> _Appearances:
    """Each takes the class of the sighting in its place before repainting. One without any is a reject."""
    encodings, inherited = [], []
    frames = np.unique(sightings.frames)
    for frame in np.sort(rng.permutation(frames)[:_FRAMES]).tolist():
        stack, rows = stacks[frame // STACK], sightings.rows_beside(int(sightings.frames.searchsorted(frame)))
        example = TrainingExample(stack[frame % STACK], source.mask(stack, frame % STACK))
        repaint(example, rng)
        boxes, _, found = runtime.propose_one(example.frame)
        shares = sizes(boxes).prod(axis=1)[:, None] / sizes(sightings.boxes[rows]).prod(axis=1)
        new, old = match_boxes(boxes, sightings.boxes[rows], shares > _MIN_AREA_SHARE)
        own = np.full(len(boxes), len(classes.ridge.names))
        own[new] = classes.kinds[sightings.appearances[rows]][old]
        inside = centered_in(boxes, classes.spec.playfield)
        encodings.append(found[inside])
        inherited.append(own[inside])
    table, counts = np.unique(
        np.column_stack([np.concatenate(encodings), np.concatenate(inherited)]), axis=0, return_counts=True
    )
    return _Appearances(normalize(table[:, :-1]) if len(table) else table[:, :-1], table[:, -1].astype(int), counts)


def _refit(ridge: Ridge, groups: list[_Appearances], rng: np.random.Generator) -> Ridge:
    """Add prototypes of each class to the examples, and fit the weights to all `groups`."""
    classes = len(ridge.names)
    parts = [_sample(group, kind, rng) for group in groups for kind in range(classes + 1)]
    encodings, kinds, weights = (np.concatenate(column) for column in zip(*parts, strict=True))
    examples, offsets = [ridge.examples], [ridge.offsets]
    shares = np.sqrt(np.bincount(kinds))
    for kind in np.unique(kinds).tolist():
        own = kinds == kind
        distinct = len(np.unique(encodings[own].round(3), axis=0))
        count = min(_MOST_PROTOTYPES, 1 + int(_ALL_PROTOTYPES * shares[kind] / shares.sum()), distinct)
        means = KMeans(count, n_init=1, random_state=int(rng.integers(2**31)))
        examples.append(normalize(means.fit(encodings[own], sample_weight=weights[own]).cluster_centers_))
        offsets.append(np.tile(ridge.offsets[kind] if kind < classes else np.zeros(4), (count, 1)))
    basis, members = np.vstack(examples).astype(np.float32), np.eye(classes + 1)[kinds]
    model = LinearRidge(_ALPHA, fit_intercept=False).fit(similarity_matrix(encodings, basis), members, weights)
    model.coef_[~members.any(axis=0)] = -1  # A class without examples must never win.
    return replace(ridge, examples=basis, weights=model.coef_, offsets=np.vstack(offsets))


def _sample(group: _Appearances, kind: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Appearances of one class, with weights that give rare appearances and rare classes more than their share."""
    own = np.flatnonzero(group.kinds == kind)
    own = own[np.lexsort((rng.random(len(own)), -group.counts[own]))[:_MAX_APPEARANCES]]
    weights = np.sqrt(group.counts[own])
    return group.encodings[own], group.kinds[own], weights / max(weights.sum(), 1) ** _CLASS_BALANCE
