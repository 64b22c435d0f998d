"""Splits a class by sprites that its report shows, without training or the data set."""

import re
from dataclasses import replace

import numpy as np
from sklearn.preprocessing import normalize

from ocperception.evaluation.reports.samples import ReportSamples
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.bundle.classifier import Ridge
from ocperception.perception.bundle.small import is_small
from ocperception.training.classes.ridge import classify, fit_weights, similarity_matrix

_SAME_SPRITE = 0.95
"""The similarity from which a shown sprite is a named one again, with a pixel of something else in its box."""
_NUDGE = 1e-3
"""A new class scores what its parent does, give or take this. So a split never takes objects from other classes."""


def sprite_numbers(cell: str) -> list[int] | None:
    """Those that a cell such as "sprites 3+17" names; None for other cells."""
    if not re.fullmatch(r"(?i)sprites? ?\d[\d+ ,]*", cell):
        return None
    if not re.fullmatch(r"(?i)sprites? ?\d{1,6}( ?\+ ?\d{1,6})*", cell):
        raise ValueError(f"join the sprites' numbers with +, as in 'sprites 3+17'; got {cell!r}")
    return [int(number) for number in re.findall(r"\d+", cell)]


def parent_of(bundle: Bundle, samples: ReportSamples | None, numbers: list[int]) -> int:
    """The found class of these sprites, in a bundle without splits."""
    if bundle.has_ram_names:
        raise ValueError("RAM could not follow a split. To split classes, train with --no-ram")
    if samples is None:
        raise ValueError("this bundle has no report with numbered sprites. To split classes, train one with --no-ram")
    if max(numbers) >= len(samples.classes):
        raise ValueError(f"there is no sprite {max(numbers)}; the numbers are under the sprites in report.html")
    parent, *others = np.unique(samples.classes[numbers]).tolist()
    if others:
        raise ValueError("these sprites were found as different classes. Give each class's a row, with one name")
    return parent


def split_class(
    bundle: Bundle, samples: ReportSamples, parent: int, parts: dict[str, list[int]]
) -> tuple[Bundle, ReportSamples]:
    """Add a found class for each of `parts`, for what resembles its sprites more than the parent's other shown ones."""
    encodings = normalize(samples.encodings)
    encodings = encodings.astype(np.float16).astype(np.float32) if is_small(bundle.network.tensors) else encodings
    owners = {number: part for part, numbers in enumerate(parts.values(), 1) for number in numbers}
    others = samples.shown(parent)
    others = others[similarity_matrix(encodings[others], encodings[list(owners)]).max(axis=1) < _SAME_SPRITE]
    if not len(others):
        raise ValueError(
            f"that leaves no sprite of {bundle.ridge.names[parent]} that looks different. Rename it instead"
        )
    known, kinds = encodings[[*owners, *others]], [*owners.values(), *[0] * len(others)]
    weights = fit_weights(known, np.array(kinds), len(parts) + 1)
    chosen = classify(encodings, known, weights) * (samples.classes == parent)
    for part, numbers in enumerate(parts.values(), 1):
        if lost := [number for number in numbers if chosen[number] != part]:
            raise ValueError(f"sprite {lost[0]} looks the same as one in another row. Name it in one row only")
    first, shares = len(bundle.ridge.names) - 1, np.bincount(chosen, samples.counts * (samples.classes == parent))
    rates = np.append(samples.objects_a_frame, samples.objects_a_frame[parent] * shares[1:] / shares.sum())
    rates[parent] *= shares[0] / shares.sum()
    samples = replace(samples, classes=np.where(chosen, first + chosen, samples.classes), objects_a_frame=rates)
    return _with_classes(bundle, parent, parts, known, weights[1:] - weights[0]), samples


def _with_classes(
    bundle: Bundle, parent: int, parts: dict[str, list[int]], encodings: np.ndarray, leanings: np.ndarray
) -> Bundle:
    old, place, calibration = bundle.ridge, len(bundle.ridge.names), bundle.calibration
    weights = np.pad(old.weights, ((0, 0), (0, len(encodings))))
    added = weights[parent] + _NUDGE * np.pad(leanings, ((0, 0), (len(old.examples), 0)))
    offsets = [
        old.offsets[:place],
        old.offsets[[parent] * len(parts)],
        old.offsets[place:],
        old.offsets[[parent] * len(encodings)],
    ]
    ridge = Ridge(
        (*old.names, *parts),
        np.vstack([old.examples, encodings]),
        np.insert(weights, place, added, axis=0),
        np.vstack(offsets),
    )
    before = {"examples": len(old.examples), "constant": list(calibration.constant), "parents": {}}
    splits = bundle.provenance.get("splits", before)
    provenance = bundle.provenance | {
        "examples": bundle.provenance["examples"] | {name: len(numbers) for name, numbers in parts.items()},
        "splits": splits | {"parents": splits["parents"] | dict.fromkeys(parts, parent)},
    }
    doubt, unknown = (
        (*own[:place], *[own[parent]] * len(parts), own[-1]) for own in (calibration.doubt, calibration.unknown)
    )
    constant = tuple(own for own in calibration.constant if own != old.names[parent])  # Either part may be away.
    calibration = replace(calibration, doubt=doubt, unknown=unknown, constant=constant)
    spec = bundle.spec
    spec = replace(spec, in_parts=spec.in_parts + tuple(parts) * (old.names[parent] in spec.in_parts))
    return replace(bundle, spec=spec, ridge=ridge, calibration=calibration, provenance=provenance)


def split_names(bundle: Bundle) -> list[str]:
    return list(bundle.provenance.get("splits", {}).get("parents", ()))


def without_splits(bundle: Bundle, samples: ReportSamples | None) -> tuple[Bundle, ReportSamples | None]:
    """As training left the classifier. The schema is the caller's to renew."""
    provenance, old, calibration = dict(bundle.provenance), bundle.ridge, bundle.calibration
    if (splits := provenance.pop("splits", None)) is None:
        return bundle, samples
    count, examples = len(old.names) - len(splits["parents"]), splits["examples"]
    offsets = np.vstack([old.offsets[:count], old.offsets[len(old.names) :][:examples]])
    ridge = Ridge(old.names[:count], old.examples[:examples], old.weights[[*range(count), -1], :examples], offsets)
    provenance["examples"] = {
        name: own for name, own in provenance["examples"].items() if name not in splits["parents"]
    }
    doubt, unknown = ((*own[:count], own[-1]) for own in (calibration.doubt, calibration.unknown))
    calibration = replace(calibration, doubt=doubt, unknown=unknown, constant=tuple(splits["constant"]))
    if samples is not None:
        roots = np.array([splits["parents"].get(name, kind) for kind, name in enumerate(old.names)])
        samples = replace(
            samples, classes=roots[samples.classes], objects_a_frame=np.bincount(roots, samples.objects_a_frame)
        )
    spec = replace(bundle.spec, in_parts=tuple(name for name in bundle.spec.in_parts if name in ridge.names))
    return replace(bundle, spec=spec, ridge=ridge, calibration=calibration, provenance=provenance), samples
