"""Scores a wrapper's objects against those that the user works out from the env's own state."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.core.boxes import sizes
from ocperception.core.checks import MAX_SEED, check_int
from ocperception.core.detections import Detections
from ocperception.core.policy import Policy
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.evaluation.detection.matching import match_boxes
from ocperception.evaluation.detection.metrics import ClassTally
from ocperception.evaluation.reports.tables import as_text, table
from ocperception.evaluation.rollout.driver import Step, rollout

Truth = Callable[[gym.Env], Detections]
"""From the unwrapped env to the objects that it shows now, in the frame's pixels."""
_LONGEST_EPISODE = 200
"""Steps. An env whose random play seldom ends would otherwise show few of its layouts."""
_NAMING_SHARE = 5


def score_against(
    env: BaseObjectWrapper, truth: Truth, frames: int = 500, *, agent: Policy | None = None, seed: int = 0
) -> dict[str, Any]:
    """The F-score of each true class, in percent. An object counts only under the right name.

    A class whose name the truth lacks gets the one that it meets most, in other episodes of a fifth as many frames.
    """
    check_int("frames", frames, 1, 10**6)
    seeds = itertools.count(check_int("seed", seed, 0, MAX_SEED))
    scored, episodes = _play(env, truth, frames, agent, seeds)
    names = {name for _, true in scored for name in true.labels.tolist()}
    if not names:
        raise ValueError(f"The truth gave no object in {frames} frames. It must return those that the env shows.")
    is_named = set(env.schema.class_names) <= names
    naming = [] if is_named else _play(env, truth, -(-frames // _NAMING_SHARE), agent, seeds)[0]
    met = Counter(pair[:2] for found, true in naming for pair in _pairs(found, true))
    if naming and not met and any(len(found) for found, _ in naming):
        raise ValueError(
            "No true object meets a found one. Give boxes as x0, y0, x1, y1 in the pixels of the rendered frame, and "
            "look at the found ones with `ocperception record`."
        )
    given = {own: name for (own, name), _ in reversed(met.most_common()) if own not in names}
    tally, overlaps = ClassTally(), {name: list[float]() for name in sorted(names)}
    for found, true in scored:
        found = Detections(found.boxes, [given.get(own, own) for own in found.labels.tolist()])
        tally.add(found, true)
        for _, name, overlap in _pairs(found, true, found.labels[:, None] == true.labels):
            overlaps[name].append(overlap)
    return {
        **{key: value for key, value in tally.summary().items() if key != "scenery_f_scores"},
        "episodes": episodes,
        "class_sightings": tally.sightings,
        "tightness": {name: round(100 * float(np.mean(own)), 3) for name, own in overlaps.items() if own},
        "named": dict(sorted(given.items())),
        "labels_read": sum(len(true) for _, true in naming),
    }


def _play(
    env: gym.Env, truth: Truth, frames: int, agent: Policy | None, seeds: Iterator[int]
) -> tuple[list[tuple[Detections, Detections]], int]:
    """Each frame's found and true objects, and the number of episodes."""
    seen, episodes = [], 0

    def note(step: Step) -> None:
        if not isinstance(true := truth(env.unwrapped), Detections):
            raise ValueError(f"The truth must return ocperception.Detections(boxes, labels); got {type(true).__name__}")
        seen.append((step.info["objects"], true))

    while len(seen) < frames:
        rollout(env, agent, [next(seeds)], max_steps=min(frames - len(seen), _LONGEST_EPISODE), record=note)
        episodes += 1
    return seen[:frames], episodes


def _pairs(found: Detections, true: Detections, among: np.ndarray | bool = True) -> list[tuple[str, str, float]]:
    """Both labels and the IoU of each match."""
    rows, columns = match_boxes(found.boxes, true.boxes, among)
    ours, theirs = found.boxes[rows], true.boxes[columns]
    shared = (np.minimum(ours, theirs)[:, 2:] - np.maximum(ours, theirs)[:, :2]).clip(0).prod(axis=1)
    overlaps = shared / (sizes(ours).prod(axis=1) + sizes(theirs).prod(axis=1) - shared).clip(1e-6)
    return list(zip(found.labels[rows].tolist(), true.labels[columns].tolist(), overlaps.tolist(), strict=True))


def truth_table(scores: dict[str, Any]) -> str:
    rows = [
        [
            name,
            ", ".join(own for own, given in scores["named"].items() if given == name),
            *(scores[column].get(name) for column in ("class_sightings", "class_f_scores", "tightness")),
        ]
        for name in scores["class_f_scores"]
    ]
    return (
        "{frames:,} frames from {episodes} episodes, in percent. {labels_read} labels from other episodes gave the "
        "names.\n\n".format(**scores)
        + table(["Class", "Found as", "Sightings", "F-score", "Tightness"], rows)
        + f"\n\nClass F-score: {scores['class_f_score']:.1f}. Weakest class: {as_text(scores['weakest_class'])}."
    )
