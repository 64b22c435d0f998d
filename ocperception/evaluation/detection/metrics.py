"""Detection scores, overall and per class."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

from ocperception.core.detections import Detections
from ocperception.evaluation.detection.matching import match_boxes


@dataclass
class Counts:
    """Matched pairs count for the true object's class; false objects for the class that they were given."""

    matched: int = 0
    missed: int = 0
    false: int = 0
    wrong_class: int = 0
    distance: float = 0.0
    """Between the centres of matched pairs, in pixels, summed."""

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(getattr(self, part.name) + getattr(other, part.name) for part in fields(self)))

    def scores(self) -> dict[str, Any]:
        """In percent, except `position_error`; None where there is nothing to divide by."""

        def ratio(part: float, whole: float, scale: float = 100) -> float | None:
            return round(scale * part / whole, 3) if whole else None

        return {
            "objects": self.matched + self.missed,
            "precision": ratio(self.matched, self.matched + self.false),
            "recall": ratio(self.matched, self.matched + self.missed),
            "f_score": ratio(2 * self.matched, 2 * self.matched + self.missed + self.false),
            "class_accuracy": ratio(self.matched - self.wrong_class, self.matched),
            "position_error": ratio(self.distance, self.matched, 1),
        }


class Tally:
    def __init__(self) -> None:
        self.classes: defaultdict[str, Counts] = defaultdict(Counts)
        self._pairs = Counter[tuple[str, str]]()

    def ami(self) -> float | None:
        """Adjusted mutual information between the true and the given classes of the matches, in percent."""
        if not self._pairs:
            return None
        return round(100 * adjusted_mutual_info_score(*zip(*self._pairs.elements(), strict=True)), 3)

    @property
    def overall(self) -> Counts:
        return sum(self.classes.values(), Counts())

    def add(self, found: Detections, truth: Detections) -> Counts:
        """Count one frame, and return that frame's own counts."""
        frame: defaultdict[str, Counts] = defaultdict(Counts)
        rows, columns = match_boxes(found.boxes, truth.boxes)
        distances = np.linalg.norm(found.centers[rows] - truth.centers[columns], axis=1).tolist()
        for given, name, distance in zip(
            found.labels[rows].tolist(), truth.labels[columns].tolist(), distances, strict=True
        ):
            frame[name].matched += 1
            self._pairs[name, given] += 1
            frame[name].wrong_class += given != name
            frame[name].distance += distance
        for name in np.delete(truth.labels, columns).tolist():
            frame[name].missed += 1
        for name in np.delete(found.labels, rows).tolist():
            frame[name].false += 1
        for name, counts in frame.items():
            self.classes[name] += counts
        return sum(frame.values(), Counts())


class ClassTally:
    """Counts a detection only under the right name, so a wrong name costs both classes."""

    def __init__(self) -> None:
        self._right, self._found, self._true = Counter[str](), Counter[str](), Counter[str]()
        self._frames = 0

    def add(self, found: Detections, truth: Detections) -> None:
        rows, _ = match_boxes(found.boxes, truth.boxes, found.labels[:, None] == truth.labels)
        self._right.update(found.labels[rows].tolist())
        self._found.update(found.labels.tolist())
        self._true.update(truth.labels.tolist())
        self._frames += 1

    @property
    def sightings(self) -> dict[str, int]:
        """Of each class: its true objects, or its detections if those are more."""
        return dict(sorted((self._found | self._true).items()))

    def summary(self, scenery: Collection[str] = ()) -> dict[str, Any]:
        """The class F-score, in percent: the mean over all classes that are true or found at all, however rare.

        The classes in `scenery` are listed apart.
        """
        counts = sorted((self._found + self._true).items())
        every = {name: round(200 * self._right[name] / count, 3) for name, count in counts}
        scores = {name: score for name, score in every.items() if name not in scenery}
        return {
            "frames": self._frames,
            "class_f_score": round(float(np.mean(list(scores.values()))), 3) if scores else None,
            "weakest_class": min(scores, key=scores.__getitem__, default=None),
            "class_f_scores": scores,
            "scenery_f_scores": {name: score for name, score in every.items() if name in scenery},
        }
