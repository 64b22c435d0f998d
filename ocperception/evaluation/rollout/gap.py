"""Why an agent does worse on pixels: what the two sources put in the slots along one trajectory."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ocperception.core.boxes import center_divergence
from ocperception.core.detections import Detections
from ocperception.core.policy import Policy
from ocperception.envs.wrappers.base import BaseObjectWrapper
from ocperception.evaluation.detection.matching import MAX_DIVERGENCE
from ocperception.evaluation.detection.metrics import ClassTally, Counts, Tally
from ocperception.evaluation.rollout.driver import Step, rollout
from ocperception.evaluation.rollout.episodes import Episode
from ocperception.perception.health.signal import LOW
from ocperception.perception.tracking.association import persistent_classes

_WORST_FRAMES = 4
_STEPS_APART = 15
"""Closer frames would show the same fault."""
_PIXELS_PER_FAULT = 10.0
"""When frames are ranked, this much position error weighs as much as a missed object."""


@dataclass(frozen=True)
class BadFrame:
    step: int
    frame: np.ndarray
    ram: Detections
    pixels: Detections
    counts: Counts

    @property
    def badness(self) -> float:
        counts = self.counts
        return counts.missed + counts.false + counts.wrong_class + counts.distance / _PIXELS_PER_FAULT


@dataclass
class Gap:
    class_names: tuple[str, ...]
    persistent: dict[str, int] = field(default_factory=dict)
    """The size of each persistent class."""
    steps: int = 0
    equal_vectors: int = 0
    tally: Tally = field(default_factory=Tally)
    named: ClassTally = field(default_factory=ClassTally)
    unhealthy_steps: int = 0
    episode: Episode | None = None
    swaps: Counter[str] = field(default_factory=Counter)
    """How often an object that RAM tracks without a break moved to another track, or slot, on pixels."""
    worst: list[BadFrame] = field(default_factory=list)
    _partners: dict[int, int] = field(default_factory=dict)

    def add(self, frame: np.ndarray, ram: Detections, pixels: Detections, equal_vectors: bool) -> None:
        candidate = BadFrame(self.steps, frame, ram, pixels, self.tally.add(pixels, ram))
        recent = [bad for bad in self.worst if self.steps - bad.step < _STEPS_APART]
        if candidate.badness > max((bad.badness for bad in recent), default=0):
            earlier = [bad for bad in self.worst if self.steps - bad.step >= _STEPS_APART]
            self.worst = sorted([*earlier, candidate], key=lambda bad: -bad.badness)[:_WORST_FRAMES]
        self.named.add(pixels, ram)
        self._count_swaps(ram, pixels)
        self.steps += 1
        self.equal_vectors += equal_vectors

    def _count_swaps(self, ram: Detections, pixels: Detections) -> None:
        """Where objects overlap, places cannot say which is which. A swap there is counted when they part."""
        near = center_divergence(pixels.boxes, ram.boxes) <= MAX_DIVERGENCE
        near &= pixels.labels[:, None] == ram.labels
        clear = near & (near.sum(axis=0) == 1) & (near.sum(axis=1, keepdims=True) == 1)
        for name, size in self.persistent.items():  # RAM gives members in the very same place as one object.
            clear &= (ram.labels != name) | ((ram.labels == name).sum() == size)
        for row, column in zip(*clear.nonzero(), strict=True):
            true_id, seen_id = int(ram.track_ids[column]), int(pixels.track_ids[row])
            self.swaps[str(ram.labels[column])] += self._partners.get(true_id, seen_id) != seen_id
            self._partners[true_id] = seen_id

    def summary(self) -> dict[str, Any]:
        def row(name: str) -> dict[str, Any]:
            counts = self.tally.classes[name]
            scores = counts.scores()
            return {
                "objects": scores["objects"],
                "misses": counts.missed,
                "false_objects": counts.false,
                "wrong_classes": counts.wrong_class,
                "slot_swaps": self.swaps[name],
                "position_error": scores["position_error"],
            }

        classes = {name: row(name) for name in self.class_names}
        worst_steps = [bad.step for bad in self.worst]
        return {
            "steps": self.steps,
            "equal_vectors": self.equal_vectors,
            "unhealthy_steps": self.unhealthy_steps,
            **{key: value for key, value in self.named.summary().items() if key != "frames"},
            "classes": classes,
            "worst_steps": worst_steps,
        }


def explain_gap(
    ram: BaseObjectWrapper,
    pixels: BaseObjectWrapper,
    policy: Policy | None,
    seed: int,
    max_steps: int,
    record: Callable[[np.ndarray, np.ndarray], object] = lambda seen, true: None,
) -> Gap:
    """The policy plays from pixels. The twin wraps the same env, or one that gets the same seed and actions.

    `record` is given each step's observations, from pixels and from RAM.
    """
    gap, is_shared = Gap(ram.schema.class_names, persistent_classes(ram.schema)), ram.env is pixels.env

    def compare(step: Step) -> None:
        if step.is_last:
            return
        if is_shared:
            true_vector, true_info = ram.follow(pixels.frame, None if step.number else seed, step.action)
        else:
            true_vector, *_, true_info = ram.step(step.action) if step.number else ram.reset(seed=seed)
        gap.add(pixels.frame, true_info["objects"], step.info["objects"], np.array_equal(step.observation, true_vector))
        gap.unhealthy_steps += step.info.get("objects_health", 1) < LOW
        record(step.observation, true_vector)

    (gap.episode,) = rollout(pixels, policy, [seed], max_steps=max_steps, record=compare)
    return gap
