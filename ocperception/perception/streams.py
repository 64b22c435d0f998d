"""Perception for the envs of one wrapper: each has its own memory of frames, and its own health."""

import warnings
from collections.abc import Sequence

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.warning import PerceptionWarning
from ocperception.perception.bundle import Bundle
from ocperception.perception.devices import TUNED_CPU
from ocperception.perception.flicker import join_frames
from ocperception.perception.health import ANYTHING, Health, Sight


class Streams:
    def __init__(self, bundle: Bundle, count: int, two_frames: bool, frame_skip: object) -> None:
        self._bundle = bundle
        # Each phase of a flicker has its own stream, since like frames follow each other there.
        self._streams = [[bundle.sight_stream() for _ in range(1 + two_frames)] for _ in range(count)]
        pace = min(1.0, frame_skip / bundle.frame_skip) if isinstance(frame_skip, int) else 1.0
        self.healths = [Health(bundle.limits, _watched(bundle), pace) for _ in range(count)]
        self._warned: set[int] = set()

    def see(self, env: int, frames: Sequence[np.ndarray]) -> tuple[Detections, float]:
        """The objects and the health of one step, from its last frame or its last two."""
        streams = self._streams[env]
        if len(frames) == 1:
            return self._judge(env, streams[-1](frames[0]))
        return self._judge(env, _joined(streams[0](frames[0]), streams[1](frames[1])))

    def see_all(self, views: Sequence[tuple[int, Sequence[np.ndarray]]]) -> list[tuple[Detections, float]]:
        """`see` for each `(env, frames)`, in order. An env may appear more than once."""
        if self._bundle.device == TUNED_CPU or not views:
            # Each env's own last frame saves far more than a shared matrix product would.
            return [self.see(*view) for view in views]
        sights = iter(self._bundle.sights(np.stack([frame for _, frames in views for frame in frames])))
        return [
            self._judge(env, next(sights) if len(frames) == 1 else _joined(next(sights), next(sights)))
            for env, frames in views
        ]

    def _judge(self, env: int, sight: Sight) -> tuple[Detections, float]:
        health = self.healths[env]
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


def _joined(previous: Sight, latest: Sight) -> Sight:
    worse = previous if previous.strange * latest.things > latest.strange * previous.things else latest
    worse = worse if latest.things else previous
    return Sight(
        join_frames(previous.objects, latest.objects), worse.things, worse.strange, previous.sure | latest.sure
    )


def _watched(bundle: Bundle) -> dict[str, int]:
    names = bundle.ridge.names
    constant = [(bundle.spec.renamed(name), 1 << names.index(name)) for name in bundle.limits.constant]
    return {name: bit for name, bit in constant if name} | {ANYTHING: -1}
