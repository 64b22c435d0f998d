"""Perception for the envs of one wrapper: each has its own memory of frames, and its own health."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ocperception.core.warning import PerceptionWarning
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.health.calibration import MAX_WATCHED
from ocperception.perception.health.signal import ANYTHING, Health
from ocperception.perception.judging import JudgedEnvs, judge
from ocperception.perception.runtimes.tuned import TunedRuntime
from ocperception.perception.tables import ONLY_ENV, ObjectTable, ProposalTable
from ocperception.perception.tracking.flicker import class_reaches, special_reaches


class Follower(NamedTuple):
    """`propose` and then `judge` go from `frames` to `objects` and `health`. `judge` tells whether to `warn`."""

    frames: np.ndarray
    propose: Callable[[], None]
    judge: Callable[[], bool]
    warn: Callable[[], None]
    objects: ObjectTable
    health: np.ndarray


class Streams:
    def __init__(self, bundle: Bundle, count: int, threads: int = 1) -> None:
        self._bundle, self._threads, self._runtime = bundle, threads, bundle.runtime(threads)
        self._envs = JudgedEnvs(
            healths=tuple(Health(bundle.calibration, _watched(bundle), bundle.shrink.size) for _ in range(count)),
            reaches=class_reaches(bundle.schema.class_names, special_reaches(bundle.schema)),
            ends=np.zeros(bundle.spec.flicker_frames, np.int64),
        )
        self._warned: set[int] = set()

    def set_frame_skip(self, frame_skip: object) -> None:
        for health in self.healths:
            health.pace = min(1.0, frame_skip / self._bundle.frame_skip) if isinstance(frame_skip, int) else 1.0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_runtime": None}  # What a runtime remembers never changes a result.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _runtime=state["_bundle"].runtime(state["_threads"]))

    @property
    def healths(self) -> tuple[Health, ...]:
        return self._envs.healths

    @healths.setter
    def healths(self, healths: tuple[Health, ...]) -> None:
        self._envs.healths = healths

    def see(self, envs: np.ndarray, frames: np.ndarray) -> tuple[ObjectTable, np.ndarray]:
        """The objects and the health of each of `envs`, from the last frames of its step: (envs, count, H, W, 3)."""
        # A strided or read-only array would be compiled for again. Copied first, it serves the runtime too.
        frames = frames if frames.flags.carray else np.array(frames, order="C")
        # An env's frames go into one stream, so each costs only what differs from the one before.
        frames, streams = frames.reshape(-1, *frames.shape[2:]), np.repeat(envs, frames.shape[1]).tolist()
        found = ProposalTable.of(self._runtime.propose(self._bundle.shrink(frames), streams))
        classifier, healths = self._bundle.classifier, np.empty(len(envs))
        rows, spans = np.empty(found.rows.shape, np.float32), np.empty((len(envs), 2), np.int64)
        if judge(classifier.address, self._envs.address, envs, frames, found.rows, found.spans, rows, spans, healths):
            self._warn()
        return ObjectTable(rows, spans, classifier.names), healths

    @property
    def has_follower(self) -> bool:
        return isinstance(self._tuned, TunedRuntime) and self._bundle.shrink.factor == 1

    @property
    def _tuned(self) -> Any:
        return getattr(self._runtime, "cpu", self._runtime)

    def follower(self, frames: np.ndarray, stamps: np.ndarray | None) -> Follower:
        """`see` for env 0, on fixed arrays. `stamps` are those of a `Canvas` that paints `frames`."""
        (propose, found), classifier, health = self._tuned.follower(frames, stamps), self._bundle.classifier, np.ones(1)
        objects = ObjectTable(np.empty(found.rows.shape, np.float32), np.zeros((1, 2), np.int64), classifier.names)
        arrays = ONLY_ENV, frames, found.rows, found.spans, objects.rows, objects.spans, health
        judged = partial(judge, classifier.address, self._envs.address, *arrays)
        return Follower(frames, propose, judged, self._warn, objects, health)

    def _warn(self) -> None:
        for env, health in enumerate(self.healths):
            if health.has_failed:
                health.has_warned = True  # A snapshot may restore an earlier health, so that does not suffice.
                if env not in self._warned:
                    self._warned.add(env)
                    warnings.warn(self._warning(env), PerceptionWarning, stacklevel=3)

    def _warning(self, env: int) -> str:
        frames = "The frames" if len(self.healths) == 1 else f"The frames of env {env}"
        return (
            f"{frames} no longer match the {self._bundle.game} bundle: {self.healths[env].sign()}. Do not trust the "
            "vector while info['objects_health'] is low. Check that the frames are the game's own, in RGB order and "
            "unfiltered, and look at them with show_objects=True. If the game's looks have changed, fit the bundle to "
            "them with `ocperception adapt`; for new levels, train one on play that shows them."
        )


def _watched(bundle: Bundle) -> dict[str, tuple[int, int, int]]:
    limits, watched = bundle.calibration, {}
    targets = [bundle.spec.renamed(found) for found in bundle.ridge.names[:MAX_WATCHED]]
    for found in limits.constant:
        if name := bundle.spec.renamed(found):  # Any of its looks will do, and then in any colour.
            bits = sum(1 << index for index, target in enumerate(targets) if target == name)
            color = limits.colors.get(found, -1) if targets.count(name) == 1 else -1
            watched[name] = bits, bundle.schema.class_names.index(name), color
    return watched | {ANYTHING: (-1, -1, -1)}
