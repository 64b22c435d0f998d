"""What the Gymnasium and the SB3 vector wrappers share: from each env's observation to its vector and info."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from ocperception.core.schema import SlotOrder
from ocperception.core.tracks import Tracks
from ocperception.envs.atari.controls import make_controls
from ocperception.envs.atari.inspection import check_vector_frames, warn_once
from ocperception.envs.atari.workers import Workers
from ocperception.envs.foreign.sealed import SealedEnvs
from ocperception.envs.wrappers.bundle_choice import BundleName, bundle_for, concerns, skip_concerns
from ocperception.envs.wrappers.class_choice import Classes, choose_from_pixels
from ocperception.kernels.threads import thread_count
from ocperception.perception.encoders import make_encoder, make_reader
from ocperception.perception.selection import ClassSelection
from ocperception.perception.streams import Streams
from ocperception.perception.tracking.tracker import Tracker


class Batch(NamedTuple):
    observations: np.ndarray
    columns: dict[str, np.ndarray]
    """What is added to `info`, with an entry for each env."""

    def infos(self) -> list[dict[str, Any]]:
        rows = zip(*(column.tolist() for column in self.columns.values()), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]


class VectorPerception:
    def __init__(
        self,
        envs: Workers | SealedEnvs,
        space: gym.Space,
        actions: gym.Space,
        count: int,
        bundle: BundleName,
        *,
        device: str,
        classes: Classes,
        features: Sequence[str] | None,
        include: Sequence[str],
        slot_order: SlotOrder | None,
        observation: str,
        threads: int | None,
    ) -> None:
        shape = space.shape or ()
        self._are_channels_first = len(shape) == 3 and shape[0] == 3 != shape[2]  # As EnvPool has them.
        shape = (*shape[1:], 3) if self._are_channels_first else shape
        self.envs, loaded = envs, bundle_for(envs.setup, bundle, device, include).for_frames(shape)
        self.bundle, schema = choose_from_pixels(loaded, classes)
        self.schema = schema.with_features(features).with_slot_order(slot_order)
        check_vector_frames(space, self.schema.frame_size)
        self.encoder = make_encoder(observation, self.schema)
        self._reader = make_reader(self.encoder, self.schema, self.bundle.spec)
        self._controls = make_controls(self.schema, envs.setup.game if envs.setup else None, actions, count)
        self._previous: dict[int, np.ndarray] = {}
        """Each env's latest frame of this episode, if the reader needs it."""
        self._selection = ClassSelection.needed_for(self.bundle.schema.class_names, schema.class_names)
        self._tracker = Tracker(self.schema, count)
        self._streams = Streams(self.bundle, count, min(thread_count(threads), count))
        envs.listen(self.bundle.spec.flicker_frames)
        warn_once(concerns(self.bundle, bundle, envs.setup))
        self._knows_frame_skip = False
        self._take_frame_skip()

    def _take_frame_skip(self) -> None:
        if self.envs.knows_frame_skip and not self._knows_frame_skip and (setup := self.envs.setup):
            self._knows_frame_skip = True
            self._streams.set_frame_skip(setup.frame_skip)
            warn_once(skip_concerns(self.bundle, setup))

    def press(self, actions: Any) -> None:
        """With each step of the vector env."""
        if self._controls is not None:
            self._controls.press(actions)

    def fetch(self) -> None:
        """After each step or reset of the vector env."""
        self.envs.fetch()
        self._take_frame_skip()

    def clear_health(self, envs: Sequence[int]) -> None:
        for env in envs:
            self._streams.healths[env].clear()

    def observe(self, envs: np.ndarray, observations: Any, starts_episode: np.ndarray) -> Batch:
        """Take a step in each of `envs`, of which there must be some. The other arguments have an entry for each."""
        for env in envs[starts_episode].tolist():
            self._tracker.reset(env)
            self._previous.pop(env, None)
            if self._controls is not None:
                self._controls.release(env)
        observations = np.asarray(observations)
        # ALE's native vector env adds an axis for its stack of one.
        frames = self.envs.behind(envs, observations.reshape(-1, *observations.shape[-3:]), starts_episode)
        frames = np.moveaxis(frames, 2, -1) if self._are_channels_first else frames
        found, healths = self._streams.see(envs, frames)
        found = self._selection(found) if self._selection else found
        tracks, rows = self._tracker.track_all(envs, found), range(len(envs))
        if self._reader is not None:
            described = map(self._read, envs.tolist(), map(tracks.tracks, rows), frames)
            encoded = np.array(list(map(self.encoder.encode, described)))
        elif hasattr(self.encoder, "encode_all"):
            encoded = np.array(self.encoder.encode_all(tracks.slots))
        else:
            encoded = np.array([self.encoder.encode(tracks.tracks(row)) for row in rows])
        objects, overflows = np.fromiter(map(tracks.detections, rows), object, len(rows)), tracks.overflows.copy()
        return Batch(encoded, {"objects": objects, "objects_overflow": overflows, "objects_health": healths})

    def _read(self, env: int, tracks: Tracks, frames: np.ndarray) -> Tracks:
        assert self._reader is not None
        tracks = self._reader.added_to(tracks, frames, self._previous.get(env))
        if self._controls is not None:
            self._controls.write(tracks.readings, env)
        if self._reader.needs_previous:
            self._previous[env] = frames[-1].copy()  # The envs draw their next step into the same buffer.
        return tracks
