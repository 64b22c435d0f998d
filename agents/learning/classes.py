"""A new bundle's classes as a learner needs them. To it, a thing too many costs less than one that is missing."""

from dataclasses import replace

from ocperception.core.schema import ObjectClass
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.health.calibration import MAX_DISTANCE
from ocperception.training.classes.naming import RARE

_SPARE = 3
"""Slots a class."""


def with_unknowns(bundle: Bundle) -> Bundle:
    """It reports what its training has hardly seen or never, and has room for more objects than that showed."""
    spec, rare = bundle.spec, [name for name in bundle.ridge.names if name.partition("_")[0] == RARE]
    classes = [*spec.schema.classes, *[ObjectClass(RARE, 1, role="other")] * bool(rare)]
    classes = [kind if kind.role == "player" else replace(kind, capacity=kind.capacity + _SPARE) for kind in classes]
    renames = {name: own for name, own in spec.renames.items() if name not in rare} | dict.fromkeys(rare[1:], RARE)
    spec = replace(spec, schema=spec.schema.with_classes(classes), renames=renames)
    limits = bundle.calibration
    return replace(bundle, spec=spec, calibration=replace(limits, unknown=(MAX_DISTANCE,) * len(limits.unknown)))
