"""Scores a bundle on labelled frames, beside what motion finds without a network."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from ocperception.core.boxes import center_distances, centered_in, sizes
from ocperception.core.detections import Detections
from ocperception.data.dataset import STACK, Stacks
from ocperception.data.labels import Labels
from ocperception.evaluation.detection.matching import match_boxes
from ocperception.evaluation.detection.metrics import ClassTally, Counts, Tally
from ocperception.evaluation.detection.repainted import with_other_scenery
from ocperception.games import find_game
from ocperception.games.levels import UNKNOWN_LEVEL
from ocperception.motion.sources import BACKGROUND_FRAMES, ModeImage
from ocperception.motion.targets import TrainingExample, make_example
from ocperception.motion.teacher import MotionTeacher
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.tracking.flicker import join_frames, special_reaches

_MAX_SHIFT = 24.0
_MIN_MOVING_SHARE = 0.02
_REPAINTED_FRAMES = 1000


def evaluate_bundle(bundle: Bundle, stacks: Stacks, teacher: MotionTeacher | None = None) -> dict[str, Any]:
    """Scores the last frame of each stack against the relevant RAM objects that are drawn.

    In a flickering game the last two frames count together. The class F-score covers
    every class but the game's scenery and HUD. The counts in "overall" leave out optional classes, and in a game
    without a module those that never move. "motion_only" scores the blobs that differ from the mode image, and
    "teacher_only" the boxes of `teacher`.
    """
    if stacks.game != bundle.game:
        raise ValueError(f"This bundle is for {bundle.game}, but {stacks.folder} holds {stacks.game}")
    if not len(stacks):
        raise ValueError(f"{stacks.folder} has no {stacks.split} frames; collect some")
    runtime, motion, spec = bundle.runtime(), ModeImage(), bundle.spec
    motion.fit(stacks.sample_frames(BACKGROUND_FRAMES))
    times = (STACK - 2, STACK - 1) if spec.flickers else (STACK - 1,)
    renames = spec.renames if bundle.has_ram_names else {}
    # RAM is no judge of the classes that it does not name. Without any names, all boxes are compared.
    pixel_only = bundle.pixel_only_classes if bundle.has_ram_names else []
    known = find_game(bundle.game)
    game = known if spec.repaired else known.unrepaired()
    labels = Labels(stacks, repaired=game is known)
    apart = list(game.optional_classes) if game.has_module else _still_classes(labels, len(stacks))
    apart, scenery = (
        [new for name in own if (new := renames.get(name, name))] for own in (apart, known.scenery_and_hud)
    )

    def unnamed(example: TrainingExample) -> Detections:
        boxes = np.array(example.boxes).reshape(-1, 4)
        boxes = boxes[centered_in(boxes, spec.playfield)]
        return Detections(boxes, ["Motion"] * len(boxes))

    def joined(parts: list[Detections]) -> Detections:
        return join_frames(parts[0], parts[1], special_reaches(spec.schema)) if len(parts) > 1 else parts[0]

    def judged(parts: list[Detections]) -> Detections:
        objects = joined(parts)
        return objects[~np.isin(objects.labels, pixel_only)]

    def detected(frames: np.ndarray) -> Detections:
        return judged([bundle.network_classifier.label(runtime.propose_one(frame)) for frame in frames])

    ours, extras, baseline, taught = Tally(), Tally(), Tally(), Tally()
    named, later, repainted, levels = ClassTally(), ClassTally(), ClassTally(), defaultdict[int, ClassTally](ClassTally)
    rng = np.random.default_rng(0)
    for index in range(len(stacks)):
        stack = stacks[index]
        truth = judged([_renamed(labels.read(index, time, stack).visible, renames) for time in times])
        found = detected(stack[times[0] :])
        if bundle.has_ram_names:
            level = labels.level(index, STACK - 1) if known.levels else UNKNOWN_LEVEL
            for tally in (named, *([levels[level]] if level else []), *([later] if level > 1 else [])):
                tally.add(found, truth)
            if index % -(-len(stacks) // _REPAINTED_FRAMES) == 0:
                repainted.add(detected(with_other_scenery(stack[times[0] :], truth.boxes, rng)), truth)
        extra_truth = np.isin(truth.labels, apart)
        extra_found = np.isin(found.labels, apart) if bundle.has_ram_names else _matching(found, truth, extra_truth)
        ours.add(found[~extra_found], truth[~extra_truth])
        extras.add(found[extra_found], truth[extra_truth])
        baseline.add(joined([unnamed(make_example(stack, time, motion, None)) for time in times]), truth[~extra_truth])
        if teacher is not None:
            boxes = joined([unnamed(teacher.example(stack, time)) for time in times])
            taught.add(boxes[~_matching(boxes, truth, extra_truth)], truth[~extra_truth])

    def scores(counts: Counts) -> dict[str, Any]:
        return counts.scores() | ({} if bundle.has_ram_names else {"class_accuracy": None})

    names = spec.complete.schema.class_names if bundle.has_ram_names else sorted(ours.classes)
    return {
        "game": bundle.game,
        "split": stacks.split,
        "frames": len(stacks),
        "episodes": len(stacks.manifest["splits"][stacks.split]["episode_seeds"]),
        "seed": stacks.manifest["seed"],
        "play": stacks.manifest["play"],
        **{name: value for name, value in named.summary(scenery).items() if name != "frames"},
        "levels": {str(level): levels[level].summary(scenery) for level in sorted(levels)},
        "later_levels": later.summary(scenery),
        "repainted": repainted.summary(scenery),
        "overall": scores(ours.overall) | {"ami": ours.ami()},
        "classes": {name: scores(ours.classes[name]) for name in names if name not in (*apart, *pixel_only)},
        "classes_apart": {name: scores(extras.classes[name]) for name in apart},
        "motion_only": {**baseline.overall.scores(), "class_accuracy": None},
        **({} if teacher is None else {"teacher_only": {**taught.overall.scores(), "class_accuracy": None}}),
    }


def _matching(found: Detections, truth: Detections, chosen: np.ndarray) -> np.ndarray:
    """Which of `found`, that have no name to tell by, match one of the `chosen` true objects."""
    matches, (rows, columns) = np.zeros(len(found), bool), match_boxes(found.boxes, truth.boxes)
    matches[rows] = chosen[columns]
    return matches


def _renamed(objects: Detections, names: Mapping[str, str | None]) -> Detections:
    new = np.array([names.get(name, name) or "" for name in objects.labels.tolist()], str)
    return Detections(objects.boxes, new)[new != ""]


def _still_classes(labels: Labels, count: int) -> list[str]:
    """Those whose boxes hardly ever shift within a stack."""
    seen, moved = Counter[str](), Counter[str]()
    for index in range(count):
        first, last = labels[index, 0].visible, labels[index, STACK - 1].visible
        steps = center_distances(first.boxes, last.boxes)
        alike = (first.labels[:, None] == last.labels) & (sizes(first.boxes)[:, None] == sizes(last.boxes)).all(axis=2)
        nearest = np.where(alike, steps, np.inf).min(axis=1, initial=np.inf)
        seen.update(first.labels.tolist())
        moved.update(first.labels[(nearest > 0) & (nearest <= _MAX_SHIFT)].tolist())
    return sorted(name for name in seen if moved[name] < _MIN_MOVING_SHARE * seen[name])
