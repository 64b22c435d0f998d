"""Sums the credits of many steps into scores."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocperception.core.detections import Detections
from ocperception.evaluation.layers.matching import Credits, credit
from ocperception.evaluation.layers.truth.kinds import Kind
from ocperception.evaluation.layers.truth.objects import TrueObject

_FULL_WEIGHT = 20
"""The sightings from which a kind counts as much as any other. One stray sprite should not decide a game's score."""
_STRETCH, _RESAMPLES = 25, 200


@dataclass(frozen=True)
class StepScore:
    """One step's credits, against the objects of play, and against `everything` that is no terrain of the playfield."""

    reported: Detections
    objects: list[TrueObject]
    credits: Credits
    everything: list[TrueObject]
    all_credits: Credits

    @classmethod
    def of(cls, reported: Detections, truth: list[TrueObject]) -> "StepScore":
        objects = [own for own in truth if own.kind.role == "play"]
        return cls(reported, objects, credit(reported.boxes, objects), truth, credit(reported.boxes, truth))


class Tally:
    def __init__(self) -> None:
        self._steps: list[dict[Kind, list[float]]] = []
        self._overlaps: defaultdict[Kind, list[float]] = defaultdict(list)
        self._real: defaultdict[str, list[float]] = defaultdict(list)
        self._lies_on: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._all_found: list[float] = []
        self._all_real: list[float] = []

    def add(self, step: StepScore) -> None:
        found = defaultdict[Kind, list[float]](list)
        for own, share in zip(step.objects, step.credits.found.tolist(), strict=True):
            if own.is_due:
                found[own.kind].append(share)
        self._steps.append(found)
        _, real, partners, overlaps = step.credits
        for index, label in enumerate(step.reported.labels.tolist()):
            self._real[label].append(real[index])
            if not np.isnan(overlaps[index]):
                self._overlaps[step.objects[partners[index]].kind].append(overlaps[index])
            if (partner := step.all_credits.partners[index]) >= 0:
                self._lies_on[label][step.everything[partner].kind.name] += 1
        is_counted = [own.is_due and not own.kind.is_playfield for own in step.everything]
        self._all_found += step.all_credits.found[is_counted].tolist()
        self._all_real += step.all_credits.real.tolist()

    def summary(self) -> dict[str, Any]:
        """In percent. `found`, `tightness` and `playfield` are means over the kinds of play; the rest over objects."""
        totals = _totals(self._steps)
        return {
            "frames": len(self._steps),
            "found": _found(totals, is_playfield=False),
            "real": _percent([share for own in self._real.values() for share in own]),
            "tightness": mean_over_kinds((len(own), sum(own)) for own in self._overlaps.values()),
            "playfield": _found(totals, is_playfield=True),
            "all_found": _percent(self._all_found),
            "all_real": _percent(self._all_real),
        }

    def details(self) -> dict[str, Any]:
        """The margin of `found`, and the scores of each kind and each class."""
        kinds = [
            {
                "name": kind.name,
                "playfield": kind.is_playfield,
                "sightings": seen,
                "found": round(100 * found / seen, 1),
                "tightness": _percent(self._overlaps.get(kind, [])),
            }
            for kind, (seen, found) in sorted(_totals(self._steps).items())
        ]
        classes = [
            {
                "name": name,
                "reported": len(real),
                "real": _percent(real),
                "mostly_on": max(self._lies_on[name], key=self._lies_on[name].__getitem__, default=None),
            }
            for name, real in sorted(self._real.items())
        ]
        return {"margin": self._margin(), "kinds": kinds, "classes": classes}

    def _margin(self) -> float | None:
        """Half of a 95% bootstrap interval. Near steps are alike, so it draws whole stretches of them."""
        stretches = [_totals(self._steps[start : start + _STRETCH]) for start in range(0, len(self._steps), _STRETCH)]
        means = []
        for draw in np.random.default_rng(0).integers(len(stretches), size=(_RESAMPLES, len(stretches))):
            totals = defaultdict[Kind, np.ndarray](lambda: np.zeros(2))
            for kind, own in (entry for index in draw for entry in stretches[index].items()):
                totals[kind] += own
            means += [] if (mean := _found(totals, is_playfield=False)) is None else [mean]
        return round(float(np.ptp(np.percentile(means, [2.5, 97.5]))) / 2, 1) if means and len(stretches) > 1 else None


def _totals(steps: Sequence[dict[Kind, list[float]]]) -> dict[Kind, Any]:
    """Each kind's sightings, and the sum of their credits."""
    shares = defaultdict[Kind, list[float]](list)
    for kind, own in (entry for step in steps for entry in step.items()):
        shares[kind] += own
    return {kind: (len(own), sum(own)) for kind, own in shares.items()}


def _found(totals: dict[Kind, Any], is_playfield: bool) -> float | None:
    return mean_over_kinds(own for kind, own in totals.items() if kind.is_playfield == is_playfield)


def mean_over_kinds(totals: Iterable[tuple[float, float]]) -> float | None:
    """In percent, from each kind's sightings and the sum of its credits."""
    if not (rows := list(totals)):
        return None
    counts, sums = np.array(rows).T
    return round(100 * float(np.average(sums / counts, weights=np.minimum(counts, _FULL_WEIGHT))), 1)


def _percent(shares: Sequence[float]) -> float | None:
    return round(100 * float(np.mean(shares)), 1) if shares else None
