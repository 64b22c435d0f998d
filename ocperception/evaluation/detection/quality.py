"""Signs of a bundle's quality that need no labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ocperception.core.boxes import center_distances, centered_in
from ocperception.core.detections import Detections
from ocperception.data.dataset import Stacks
from ocperception.motion.blobs import find_blobs
from ocperception.motion.sources import MotionSource
from ocperception.motion.teacher import MotionTeacher
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.bundle.grades import FAIR_CLASS, FAIR_MEAN

_STACKS = 300
_MAX_STEP = 24.0
SIGNS = {
    "motion_found": ("Moving things that are detected", 70),
    "detections_moving": ("Detections that lie on something moving", 80),
    "tracks_kept": ("Objects found again a moment later", 85),
    "classes_kept": ("Of those, objects that keep their class", 90),
}
"""The wording of each sign, and the percentage under which it is poor."""
_MAX_MOVING_SHARE = 15


def measure_quality(bundle: Bundle, stacks: Stacks, source: MotionSource | MotionTeacher) -> dict[str, float | None]:
    """Each of `SIGNS`, and the `moving_share` of the picture that no detection covers, in percent."""
    runtime, hits = bundle.runtime(), {name: list[float]() for name in (*SIGNS, "moving_share")}
    classifier = bundle.network_classifier
    for index in range(0, len(stacks), -(-len(stacks) // _STACKS)):
        stack = stacks[index]
        # Sprites flicker with a period of two frames, or three.
        found, *later = (classifier.label(runtime.propose_one(stack[at])) for at in (0, 2, 3))
        mask = source.mask(stack, 0)
        blobs = np.array([blob.box for blob in find_blobs(stack[0], mask)]).reshape(-1, 4)
        blobs = blobs[centered_in(blobs, bundle.spec.playfield)]
        touching = ((found.boxes[:, None, :2] < blobs[:, 2:]) & (found.boxes[:, None, 2:] > blobs[:, :2])).all(axis=2)
        hits["motion_found"] += touching.any(axis=0).tolist()
        hits["detections_moving"] += touching.any(axis=1).tolist()
        undetected = mask.copy()  # A wall of bricks is no moving camera.
        for x0, y0, x1, y1 in found.boxes.round().astype(int).clip(0):
            undetected[y0:y1, x0:x1] = False
        hits["moving_share"].append(float(undetected.mean()))
        _follow(found, Detections.concatenate(later), hits)
    return {name: round(100 * float(np.mean(own)), 1) if own else None for name, own in hits.items()}


def _follow(found: Detections, later: Detections, hits: dict[str, list[float]]) -> None:
    near = center_distances(found.boxes, later.boxes) <= _MAX_STEP
    hits["tracks_kept"] += near.any(axis=1).tolist()
    hits["classes_kept"] += (near & (found.labels[:, None] == later.labels)).any(axis=1)[near.any(axis=1)].tolist()


def quality_warnings(bundle: Bundle) -> list[str]:
    """In plain words, each reason to distrust a trained bundle."""
    quality: Mapping[str, Any] = bundle.provenance["quality"]
    found = [
        f"{wording}: only {quality[name] or 0:g}%, where a good result has {least}% or more."
        for name, (wording, least) in SIGNS.items()
        if (quality[name] or 0) < least
    ]
    if quality["moving_share"] > _MAX_MOVING_SHARE:
        found.append(
            f"{quality['moving_share']:.0f}% of the picture counts as moving: the camera or the scenery moves."
        )
    if not (named := bundle.scores.get("class_f_scores")):
        if bundle.scores and (f_score := bundle.scores["overall"]["f_score"] or 0) < FAIR_MEAN:
            found.append(f"The F-score against the RAM objects is only {f_score:.0f}.")
        return found
    measured = []
    if (class_score := bundle.scores["class_f_score"]) < FAIR_MEAN:
        measured.append(f"The class F-score against the RAM objects is only {class_score:.0f}.")
    if poor := [f"{name} ({score:.0f})" for name, score in named.items() if score < FAIR_CLASS]:
        measured.append(f"These classes have an F-score under {FAIR_CLASS}: {', '.join(poor)}.")
    return measured + found if measured else []  # The signs are guesses, which good scores overrule.
