"""A new bundle's classes as a learner needs them. To it, a thing too many costs less than one that is missing."""

from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import fclusterdata

from ocperception.core.boxes import sizes
from ocperception.core.games import Game
from ocperception.core.schema import ObjectClass, SlotSchema
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.bundle.classifier import Classifier
from ocperception.perception.health.calibration import MAX_DISTANCE
from ocperception.training.classes.naming import RARE

_SPARE = 3
"""Slots a class."""
_SAME_SIZE = np.log(5)
"""The most by which the logarithms of width and height differ in sum."""
_MIN_SIGHTINGS = 0.005
"""A frame."""
_MOST_SIZES = 4


def with_unknowns(bundle: Bundle) -> Bundle:
    """It reports what its training has hardly seen or never, and has room for more objects than that showed."""
    spec, rare = bundle.spec, [name for name in bundle.ridge.names if name.partition("_")[0] == RARE]
    classes = [*spec.schema.classes, *[ObjectClass(RARE, 1, role="other")] * bool(rare)]
    classes = [kind if kind.role == "player" else replace(kind, capacity=kind.capacity + _SPARE) for kind in classes]
    renames = {name: own for name, own in spec.renames.items() if name not in rare} | dict.fromkeys(rare[1:], RARE)
    spec = replace(spec, schema=spec.schema.with_classes(classes), renames=renames)
    limits = bundle.calibration
    return replace(bundle, spec=spec, calibration=replace(limits, unknown=(MAX_DISTANCE,) * len(limits.unknown)))


def divided_by_size(bundle: Bundle, frames: np.ndarray) -> Bundle:
    """Looks of another size leave their class for one of their own, as trucks that were put with the road's marks."""
    spec, names = bundle.spec, bundle.ridge.names
    classifier = Classifier(bundle.ridge, Game(spec.name, SlotSchema(dict.fromkeys(names, 1)), spec.playfield))
    runtime = bundle.runtime()
    found = [classifier.label(runtime.propose_one(frame)) for frame in frames]
    counts = {name: np.array([np.sum(own.labels == name) for own in found]) for name in names}
    common = [name for name in names if counts[name].mean() >= _MIN_SIGHTINGS and name not in spec.in_parts]
    labels, boxes = np.hstack([own.labels for own in found]), np.vstack([own.boxes for own in found])
    classes, renames = list(spec.schema.classes), dict(spec.renames)
    for kind in spec.schema.classes:
        looks = np.array([name for name in common if spec.renamed(name) == kind.name])
        if kind.role == "player" or len(looks) < 2:
            continue
        usual = np.log([np.median(sizes(boxes[labels == name]), axis=0).clip(1) for name in looks])
        groups = fclusterdata(usual, _SAME_SIZE, "distance", "cityblock", method="complete")
        parts = [looks[groups == group].tolist() for group in np.unique(groups[groups != groups[0]])]
        parts.sort(key=lambda own: -sum(counts[name].sum() for name in own))
        for number, part in enumerate(parts[: _MOST_SIZES - 1], 2):
            most = int(sum(counts[name] for name in part).max())
            classes.append(replace(kind, name=f"{kind.name}Size{number}", capacity=min(most, kind.capacity)))
            renames |= dict.fromkeys(part, classes[-1].name)
    return replace(bundle, spec=replace(spec, schema=spec.schema.with_classes(classes), renames=renames))
