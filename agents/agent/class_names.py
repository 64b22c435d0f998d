"""Names are only names: a class is known by the classifier's labels that fill it, whatever it is called."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ocperception.agents.features.names import reading_groups
from ocperception.core.schema import SlotSchema
from ocperception.perception.bundle.bundle import Bundle

ClassLabels = list[list[str]]
"""For each class, the labels that the classifier gives to its objects."""


def class_labels(bundle: Bundle, schema: SlotSchema) -> ClassLabels:
    """For the classes of `schema`. One that the bundle lacks has none."""
    spec, labels = bundle.spec.complete, sorted(bundle.ridge.names)
    return [[label for label in labels if spec.renamed(label) == name] for name in schema.class_names]


def named_as_in(bundle: Bundle, schema: SlotSchema, labels: ClassLabels | None) -> SlotSchema:
    """`schema`, whose classes have these `labels`, with the bundle's names. If it lacks one, the names stay."""
    own = bundle.spec.complete.schema
    names = dict(zip(map(tuple, class_labels(bundle, own)), own.class_names, strict=True))
    found = [names.get(tuple(each)) for each in labels or ()]
    if len(found) != len(schema.classes) or None in found:
        return schema
    return schema.with_classes(replace(kind, name=str(name)) for kind, name in zip(schema.classes, found, strict=True))


def renamed(concepts: Iterable[str], old: SlotSchema, new: SlotSchema) -> list[str]:
    """Names of classes, slots or concepts, such as `Ghost2.x`, for the same classes under other names."""
    names = dict(zip((*old.slot_names, *old.class_names), (*new.slot_names, *new.class_names), strict=True))
    pattern = re.compile(f"(?:^|(?<=:))(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})(?=[.:]|$)")
    groups = dict(zip(reading_groups(old), reading_groups(new), strict=True)) | {own: own for own in old.reading_names}
    return [groups.get(concept) or pattern.sub(lambda match: names[match[0]], concept) for concept in concepts]
