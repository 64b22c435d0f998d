"""Scores a bundle on labelled frames, beside motion alone."""

from typing import Any

import numpy as np

from ocperception.core.boxes import centered_in
from ocperception.core.detections import Detections
from ocperception.data.dataset import STACK, Stacks
from ocperception.data.labels import Labels
from ocperception.evaluation.metrics import Tally
from ocperception.evaluation.tables import table
from ocperception.motion.sources import BACKGROUND_FRAMES, ModeImage
from ocperception.motion.targets import read_scene
from ocperception.perception.bundle import Bundle
from ocperception.perception.flicker import join_frames

_COLUMNS = {
    "objects": "Objects",
    "precision": "Precision",
    "recall": "Recall",
    "f_score": "F-score",
    "class_accuracy": "Class accuracy",
    "position_error": "Position error (px)",
}


def evaluate_bundle(bundle: Bundle, stacks: Stacks) -> dict[str, Any]:
    """Scores the last frame of each stack against the relevant RAM objects that are drawn.

    In a flickering game the last two frames count together, as they do in `make_env`.
    """
    if stacks.game != bundle.game:
        raise ValueError(f"This bundle is for {bundle.game}, but {stacks.folder} holds {stacks.game}")
    if not len(stacks):
        raise ValueError(f"{stacks.folder} has no {stacks.split} frames; collect some")
    labels, runtime, motion = Labels(stacks), bundle.runtime(), ModeImage()
    motion.fit(stacks.sample_frames(BACKGROUND_FRAMES))
    times = (STACK - 2, STACK - 1) if bundle.spec.flickers else (STACK - 1,)

    def moving(stack: np.ndarray, time: int) -> Detections:
        boxes = np.array(read_scene(stack, time, motion, None).boxes).reshape(-1, 4)
        boxes = boxes[centered_in(boxes, bundle.spec.playfield)]
        return Detections(boxes, ["Motion"] * len(boxes))

    def joined(parts: list[Detections]) -> Detections:
        return join_frames(*parts) if len(parts) > 1 else parts[0]

    def split(objects: Detections) -> tuple[Detections, Detections]:
        apart = np.array([label in optional for label in objects.labels.tolist()], bool)
        return objects[~apart], objects[apart]

    optional = [kind.name for kind in bundle.spec.optional]
    classifier = bundle.including(optional).classifier
    ours, extras, baseline = Tally(), Tally(), Tally()
    for index in range(len(stacks)):
        stack = stacks[index]
        truth, extra_truth = split(joined([labels[index, time].visible for time in times]))
        found, extra_found = split(joined([classifier.label(runtime.propose_one(stack[time])) for time in times]))
        ours.add(found, truth)
        extras.add(extra_found, extra_truth)
        baseline.add(joined([moving(stack, time) for time in times]), truth)
    return {
        "game": bundle.game,
        "split": stacks.split,
        "frames": len(stacks),
        "episodes": len(stacks.manifest["splits"][stacks.split]["episode_seeds"]),
        "seed": stacks.manifest["seed"],
        "play": stacks.manifest["play"],
        "overall": ours.overall.scores(),
        "classes": {name: ours.classes[name].scores() for name in bundle.spec.schema.class_names},
        "optional_classes": {name: extras.classes[name].scores() for name in optional},
        "motion_only": {**baseline.overall.scores(), "class_accuracy": None},
    }


def detection_table(report: dict[str, Any]) -> str:
    apart = [(f"{name} (not in All)", scores) for name, scores in report["optional_classes"].items()]
    rows = [("All", report["overall"]), *report["classes"].items(), *apart, ("Motion alone", report["motion_only"])]
    kind = "training" if report["split"] == "train" else "held-out"
    heading = (
        f"{report['frames']:,} {kind} frames from {report['episodes']} episodes "
        f"(play: {report['play']}; seed {report['seed']}), in percent:"
    )
    return f"{heading}\n\n" + table(
        ["", *_COLUMNS.values()], ([name, *map(scores.get, _COLUMNS)] for name, scores in rows)
    )
