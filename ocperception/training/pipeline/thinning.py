"""Keeps a small bundle within its size, however many classes it has, by thinning the classifier's examples."""

import json
from dataclasses import replace

import numpy as np

from ocperception.perception.bundle.classifier import Ridge
from ocperception.perception.bundle.network import Network
from ocperception.perception.bundle.small import MAX_BYTES, pack
from ocperception.training.classes.calibration import calibrate
from ocperception.training.classes.detector import NamingDetector
from ocperception.training.classes.ridge import similarity_matrix
from ocperception.training.classes.sightings import Sightings

_RECORD_BYTES, _RECORD_BYTES_A_CLASS = 14_000, 250
"""Room for the manifest and the weight file's header."""
_LEAST_A_CLASS = 6
"""With a network so large that fewer would fit, the size is given up rather than the names."""
_APPEARANCES = 10_000
_ALPHA = 1e-3


def within_size(detector: NamingDetector, sightings: Sightings) -> NamingDetector:
    """`detector` itself, if it fits."""
    room = room_for_examples(detector.network, detector.ridge, detector.classes.provenance.get("adapts"))
    if not _LEAST_A_CLASS * len(detector.ridge.weights) <= room < len(detector.ridge.examples):
        return detector
    sightings = sightings.within(detector.classes.spec.playfield)
    ridge = thinned(detector.ridge, room, sightings).small()
    limits, earlier = calibrate(sightings, ridge), detector.calibration
    colors = {name: color for name, color in earlier.colors.items() if name in limits.constant}
    limits = replace(limits, colors=colors, palette=earlier.palette, scenery_motion=earlier.scenery_motion)
    return replace(detector, ridge=ridge, calibration=limits)


def room_for_examples(network: Network, ridge: Ridge, earlier_record: object = None) -> int:
    """An adapted bundle's manifest also holds the record of the bundle that it started from."""
    network_bytes, ridge_bytes = (
        sum(tensor.nbytes for tensor in pack(tensors).values()) for tensors in (network.tensors, ridge.tensors())
    )
    free = MAX_BYTES - network_bytes - _RECORD_BYTES - _RECORD_BYTES_A_CLASS * len(ridge.names)
    free -= len(json.dumps({"provenance": {"adapts": earlier_record}}, indent=2)) if earlier_record else 0
    return free * len(ridge.examples) // ridge_bytes


def thinned(ridge: Ridge, count: int, sightings: Sightings) -> Ridge:
    """With `count` examples, and the weights that come nearest to the old scores of the sightings and the examples."""
    common = np.argsort(-sightings.counts, kind="stable")[:_APPEARANCES]
    similarities = similarity_matrix(np.vstack([ridge.examples, sightings.encodings[common]]), ridge.examples)
    scores = similarities @ ridge.weights.T
    weighted = similarities.T * np.concatenate([np.ones(len(ridge.examples)), np.sqrt(sightings.counts[common])])
    inverse = np.linalg.inv(weighted @ similarities + _ALPHA * np.eye(len(ridge.examples)))
    kept, weights = _eliminate(inverse, inverse @ (weighted @ scores), scores[: len(inverse)].argmax(axis=1), count)
    weights[(ridge.weights == -1).all(axis=1)] = -1  # A class without examples must never win.
    offsets = np.vstack([ridge.offsets[: len(ridge.names)], ridge.offsets[len(ridge.names) :][kept]])
    return replace(ridge, examples=ridge.examples[kept], weights=weights, offsets=offsets)


def _eliminate(
    inverse: np.ndarray, solution: np.ndarray, kinds: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Backward elimination: drop the example that least squares misses least, and update the fit, until few remain.

    `inverse` is that of the normal equations' matrix. Returns which examples are kept, and their weights.
    """
    kept = np.ones(len(kinds), bool)
    for _ in range(len(kinds) - count):
        spare = np.flatnonzero(kept & (np.bincount(kinds, kept)[kinds] > _LEAST_A_CLASS))
        dropped = spare[((solution[spare] ** 2).sum(axis=1) / inverse.diagonal()[spare]).argmin()]
        shares = inverse[:, [dropped]] / inverse[dropped, dropped]
        solution, inverse = solution - shares * solution[dropped], inverse - shares * inverse[dropped]
        kept[dropped] = False
    return kept, solution[kept].T
