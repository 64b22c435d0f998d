"""Scores a new detector, or the motion teacher alone, on held-out frames."""

from dataclasses import dataclass
from typing import Any

from ocperception.core.boxes import centered_in
from ocperception.core.detections import Detections
from ocperception.data.dataset import STACK, Stacks
from ocperception.data.labels import Labels, has_labels
from ocperception.evaluation.detection.metrics import Tally
from ocperception.evaluation.detection.quality import measure_quality
from ocperception.evaluation.detection.scoring import evaluate_bundle
from ocperception.games import find_game
from ocperception.motion.teacher import MotionTeacher
from ocperception.training.classes.detector import NamingDetector


@dataclass(frozen=True, kw_only=True)
class Scores:
    quality: dict[str, float | None]
    """The signs of quality that need no labels."""
    against_ram: dict[str, Any]
    """Empty without labels."""


def score_detector(detector: NamingDetector, teacher: MotionTeacher, stacks: Stacks, *, ram: bool) -> Scores:
    """Labels are read only if `ram` allows it."""
    unrecorded = detector.bundle(provenance={}, scores={})  # Evaluation takes a bundle, and reads neither.
    return Scores(
        quality=measure_quality(unrecorded, stacks, teacher),
        against_ram=evaluate_bundle(unrecorded, stacks, teacher) if ram and has_labels(stacks) else {},
    )


def score_teacher(teacher: MotionTeacher, stacks: Stacks) -> dict[str, Any]:
    """Score the teacher's boxes in the last frame of each stack against all RAM objects that are drawn.

    Args:
        teacher: From `MotionTeacher.fit`.
        stacks: A split with RAM labels.

    Returns:
        `precision`, `recall` and `f_score` in percent, `position_error` in pixels, the count of `objects`, and each
        class's recall in `class_recalls`.
    """
    labels, tally = Labels(stacks), Tally()
    playfield = find_game(stacks.game).describe(stacks.frame_size).playfield
    for index in range(len(stacks)):
        boxes = teacher.boxes(stacks[index], STACK - 1)
        boxes = boxes[centered_in(boxes, playfield)]
        tally.add(Detections(boxes, ["Motion"] * len(boxes)), labels[index, STACK - 1].visible)
    scores = tally.overall.scores()
    del scores["class_accuracy"]  # The teacher names nothing.
    recalls = {name: counts.scores()["recall"] for name, counts in sorted(tally.classes.items()) if name != "Motion"}
    return scores | {"class_recalls": recalls}
