"""Names are only names: a class is known by the classifier's labels that fill it, whatever it is called."""

import re
from collections.abc import Iterable

from ocperception.agents.features.names import scenery_name
from ocperception.core.schema import SlotSchema
from ocperception.perception.bundle.bundle import Bundle

ClassLabels = list[list[str]]
"""For each class, the labels that the classifier gives to its objects."""


def class_labels(bundle: Bundle) -> ClassLabels:
    spec, labels = bundle.spec, sorted(bundle.ridge.names)
    return [[label for label in labels if spec.renamed(label) == name] for name in spec.schema.class_names]


def renamed(concepts: Iterable[str], old: SlotSchema, new: SlotSchema) -> list[str]:
    """Names of classes, slots or concepts, such as `Ghost2.x`, for the same classes under other names."""
    names = dict(zip((*old.slot_names, *old.class_names), (*new.slot_names, *new.class_names), strict=True))
    pattern = re.compile(f"(?:^|(?<=:))(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})(?=[.:]|$)")
    return [
        scenery_name(new) if concept == scenery_name(old) else pattern.sub(lambda match: names[match[0]], concept)
        for concept in concepts
    ]
