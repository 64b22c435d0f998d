"""Splits a class by sprites that its report shows, without training or the data set."""

import re
from dataclasses import replace

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import normalize

from ocperception.evaluation.report_samples import ReportSamples
from ocperception.perception.bundle import Bundle
from ocperception.perception.classifier import Ridge
from ocperception.training.classes.ridge import similarity_matrix

_ALPHA = 0.01
_NUDGE = 1e-3
"""A new class scores what its parent does, give or take this. So a split never takes objects from other classes."""


def sprite_numbers(cell: str) -> list[int] | None:
    """Those that a cell such as "sprites 3+17" names; None for other cells."""
    if not re.fullmatch(r"(?i)sprites? ?\d[\d+ ,]*", cell):
        return None
    if not re.fullmatch(r"(?i)sprites? ?\d{1,6}( ?\+ ?\d{1,6})*", cell):
        raise ValueError(f"join the sprites' numbers with +, as in 'sprites 3+17'; got {cell!r}")
    return [int(number) for number in re.findall(r"\d+", cell)]


def split_class(
    bundle: Bundle, samples: ReportSamples | None, name: str, numbers: list[int]
) -> tuple[Bundle, ReportSamples]:
    """Add the found class `name`, for what resembles these sprites more than the others shown of their class."""
    if bundle.has_ram_names:
        raise ValueError("RAM could not follow a split. To split classes, train with --no-ram")
    if samples is None:
        raise ValueError("this folder has no report-samples.safetensors, so its sprites have no numbers")
    if max(numbers) >= len(samples.classes):
        raise ValueError(f"there is no sprite {max(numbers)}; the numbers are under the sprites in report.html")
    parent, *others = np.unique(samples.classes[numbers]).tolist()
    if others:
        raise ValueError("these sprites were found as different classes. Give each class's a row, with one name")
    shown = np.union1d(samples.shown(parent), numbers)
    if (named := np.isin(shown, numbers)).all():
        raise ValueError(f"these are all sprites of {bundle.ridge.names[parent]}. Rename it instead")
    looks = normalize(samples.encodings[shown])
    leaning = KernelRidge(_ALPHA, kernel="precomputed").fit(similarity_matrix(looks, looks), 2.0 * named - 1).dual_coef_
    leaves = (samples.classes == parent) & (similarity_matrix(normalize(samples.encodings), looks) @ leaning > 0)
    share = samples.counts[leaves].sum() / samples.counts[samples.classes == parent].sum()
    rates = np.append(samples.objects_a_frame, share * samples.objects_a_frame[parent])
    rates[parent] -= rates[-1]
    samples = replace(samples, classes=np.where(leaves, len(rates) - 1, samples.classes), objects_a_frame=rates)
    return _with_class(bundle, name, parent, looks, leaning), samples


def _with_class(bundle: Bundle, name: str, parent: int, looks: np.ndarray, leaning: np.ndarray) -> Bundle:
    old, place = bundle.ridge, len(bundle.ridge.names)
    weights = np.pad(old.weights, ((0, 0), (0, len(looks))))
    weights = np.insert(weights, place, weights[parent] + _NUDGE * np.pad(leaning, (len(old.examples), 0)), axis=0)
    offsets = np.vstack(
        [np.insert(old.offsets, place, old.offsets[parent], axis=0), old.offsets[[parent] * len(looks)]]
    )
    ridge = Ridge((*old.names, name), np.vstack([old.examples, looks]), weights, offsets)
    if limits := bundle.calibration:
        doubt, unknown = ((*own[:place], own[parent], *own[place:]) for own in (limits.doubt, limits.unknown))
        constant = tuple(own for own in limits.constant if own != old.names[parent])  # Either part may be away.
        limits = replace(limits, doubt=doubt, unknown=unknown, constant=constant)
    provenance = bundle.provenance | {"examples": bundle.provenance["examples"] | {name: int((leaning > 0).sum())}}
    return replace(bundle, ridge=ridge, calibration=limits, provenance=provenance)
