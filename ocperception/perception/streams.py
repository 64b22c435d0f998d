"""Perception for the envs of one wrapper: each has its own memory of frames, and its own health."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.warning import PerceptionWarning
from ocperception.perception.bundle import Bundle
from ocperception.perception.flicker import join_frames, special_reaches
from ocperception.perception.health import ANYTHING, Health, Sight
from ocperception.perception.runtimes import Proposals


class Streams:
    def __init__(self, bundle: Bundle, count: int, frame_skip: object, threads: int = 1) -> None:
        self._bundle, self._threads, self._runtime = bundle, threads, bundle.runtime(threads)
        pace = min(1.0, frame_skip / bundle.frame_skip) if isinstance(frame_skip, int) else 1.0
        self.healths = [Health(bundle.limits, _watched(bundle), _colors(bundle), pace) for _ in range(count)]
        self._reaches = special_reaches(bundle.schema)
        self._warned: set[int] = set()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_runtime": None}  # What a runtime remembers never changes a result.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _runtime=state["_bundle"].runtime(state["_threads"]))

    def see(self, views: Sequence[tuple[int, Sequence[np.ndarray]]]) -> list[tuple[Detections, float]]:
        """The objects and the health of each `(env, frames)`, from a step's last frame or its last two.

        An env may appear more than once, in the order of time.
        """
        frames = [self._bundle.shrink(frame) for _, own in views for frame in own]
        # Each phase of a flicker is a stream of its own, since like frames follow each other there.
        streams = [env + age * len(self.healths) for env, own in views for age in range(len(own))[::-1]]
        proposals = iter(self._runtime.propose(frames, streams))
        return [self._judge(env, own, [next(proposals) for _ in own]) for env, own in views]

    def _judge(
        self, env: int, frames: Sequence[np.ndarray], proposals: Sequence[Proposals]
    ) -> tuple[Detections, float]:
        sight = self._bundle.classifier.sight(proposals[-1])
        if len(proposals) == 2:
            sight = _joined(self._bundle.classifier.sight(proposals[0]), sight, self._reaches)
        health = self.healths[env]
        health.check_colors(sight.objects, frames)
        value = health.update(sight)
        if health.has_failed and env not in self._warned:
            self._warned.add(env)
            warnings.warn(self._warning(env), PerceptionWarning, stacklevel=2)
        return sight.objects, value

    def _warning(self, env: int) -> str:
        frames = "The frames" if len(self.healths) == 1 else f"The frames of env {env}"
        return (
            f"{frames} no longer match the {self._bundle.game} bundle: {self.healths[env].sign()}. Do not trust the "
            "vector while info['objects_health'] is low. Check that the frames are the game's own, in RGB order and "
            "unfiltered, and look at them with show_objects=True. If the game's looks have changed, fit the bundle to "
            "them with `ocperception adapt`; for new levels, train one on play that shows them."
        )


def _joined(previous: Sight, latest: Sight, reaches: Mapping[str, float]) -> Sight:
    worse = previous if previous.strange * latest.things > latest.strange * previous.things else latest
    worse = worse if latest.things else previous
    return Sight(
        join_frames(previous.objects, latest.objects, reaches),
        worse.things,
        worse.strange,
        previous.sure | latest.sure,
    )


def _colors(bundle: Bundle) -> dict[str, int]:
    renamed = {bundle.spec.renamed(name): bundle.limits.colors.get(name) for name in bundle.limits.constant}
    return {name: color for name, color in renamed.items() if name and color is not None}


def _watched(bundle: Bundle) -> dict[str, int]:
    names = bundle.ridge.names
    constant = [(bundle.spec.renamed(name), 1 << names.index(name)) for name in bundle.limits.constant]
    return {name: bit for name, bit in constant if name} | {ANYTHING: -1}
