"""How far a bundle can be trusted, in one word."""

from collections.abc import Mapping
from typing import Any, Literal

Grade = Literal["good", "fair", "weak"]
GOOD_MEAN, GOOD_CLASS = 90, 80
FAIR_MEAN, FAIR_CLASS = 80, 50
"""The least class F-score of a grade, and the least F-score of each class."""


def grade(scores: Mapping[str, Any]) -> Grade | None:
    """From a bundle's `scores`. There is none unless its classes were scored against the RAM's."""
    if not scores.get("class_f_scores"):
        return None
    mean, weakest = scores["class_f_score"], min(scores["class_f_scores"].values())
    if mean >= GOOD_MEAN and weakest >= GOOD_CLASS:
        return "good"
    return "fair" if mean >= FAIR_MEAN and weakest >= FAIR_CLASS else "weak"


def classes_under(scores: Mapping[str, Any], limit: float) -> dict[str, float]:
    """With their F-scores, the weakest first."""
    ranked = sorted(scores.get("class_f_scores", {}).items(), key=lambda entry: entry[1])
    return {name: score for name, score in ranked if score < limit}
