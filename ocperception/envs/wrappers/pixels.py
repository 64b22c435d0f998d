"""The one-line wrapper: object vectors from pixels."""

import copy
import os
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.schema import SlotOrder
from ocperception.core.tracks import Tracks
from ocperception.envs.atari.frames import FrameFinder
from ocperception.envs.atari.inspection import AtariSetup, check_single_env, warn_once
from ocperception.envs.wrappers.base import BaseObjectWrapper, feature_list
from ocperception.envs.wrappers.bundle_choice import bundle_for, concerns, recordable, skip_concerns
from ocperception.envs.wrappers.class_choice import Classes, choose_from_pixels, recordable_classes
from ocperception.perception.health.signal import Health
from ocperception.perception.selection import ClassSelection
from ocperception.perception.streams import Streams
from ocperception.perception.tables import ONLY_ENV, ObjectTable


class MOCObjectWrapper(BaseObjectWrapper, gym.utils.RecordConstructorArgs):
    """Turns frames into a vector of named objects with a trained detector. It never reads RAM.

    Args:
        env: An env with the game's own RGB frames.
        bundle: A shipped game's name or a bundle's folder; by default the env's game.
        device: "cpu" is the tuned path, and so is "auto" for a single env. "cuda" runs a CUDA graph. Other torch
            devices, "torch-cpu" and "torch-cuda" run the network in eager torch.
        classes: Those that get slots: "all"; "ram", the RAM twin's; "shared", those of them that pixels find too; or a
            sequence of names or `ObjectClass`es.
        features: The entries of each slot, and those of the whole frame; by default the bundle's.
        slot_order: "position" or "arrival", as in `SlotSchema`; by default the bundle's.
        include: Optional classes to add after the default ones, such as `("Pill",)` in MsPacman.
        observation: The form of the observations: "vector", "tokens", or "planes" (84x84, or as in "planes:42x42").
        show_objects: Whether `render()` draws boxes and names.

    Example:
        >>> env = MOCObjectWrapper(gym.make("ALE/Boxing-v5"))
        >>> observation, info = env.reset(seed=0)
        >>> observation.shape, info["objects"].labels.tolist(), info["objects_health"]
        ((10,), ['Player', 'Enemy'], 1.0)
    """

    def __init__(
        self,
        env: gym.Env,
        bundle: str | os.PathLike[str] | None = None,
        *,
        device: str = "auto",
        classes: Classes = "all",
        features: Sequence[str] | None = None,
        slot_order: SlotOrder | None = None,
        include: Sequence[str] = (),
        observation: str = "vector",
        show_objects: bool = False,
    ) -> None:
        check_single_env(env)
        setup = AtariSetup.of(env)
        loaded = bundle_for(setup, bundle, device, include).for_frames(env.observation_space.shape)
        self.bundle, schema = choose_from_pixels(loaded, classes)
        schema = schema.with_features(features).with_slot_order(slot_order)
        BaseObjectWrapper.__init__(self, env, schema, show_objects, observation, self.bundle.spec)
        gym.utils.RecordConstructorArgs.__init__(
            self,
            bundle=recordable(bundle),
            device=str(device),
            classes=recordable_classes(classes),
            features=feature_list(features),
            slot_order=slot_order,
            include=list(include),
            observation=observation,
            show_objects=show_objects,
        )
        self._health, self._finder = 1.0, FrameFinder(env, self.bundle.spec.flicker_frames)
        self._follow: Any = None
        self._frames = self._last_frame = np.empty(0)
        self._streams = Streams(self.bundle, 1)
        self._selection = ClassSelection.needed_for(self.bundle.schema.class_names, schema.class_names)
        self._knows_frame_skip = False
        warn_once(concerns(self.bundle, bundle, setup))
        self._take_frame_skip()

    @property
    def device(self) -> str:
        """Where the detector runs, with "auto" resolved."""
        return self.bundle.device

    def observe_objects(self, frame: np.ndarray) -> Detections:
        found, self._health = self._see(self._frames if frame is self._last_frame else frame[None])
        return (self._selection(found) if self._selection else found).detections(0)

    def _frames_behind(self, frame: np.ndarray, is_first: bool) -> np.ndarray | None:
        if not self._finder.is_needed:
            return None
        frames = self._finder.behind(frame, is_first)
        self._take_frame_skip()
        return frames

    def _track(self, frame: np.ndarray, frames: np.ndarray | None) -> tuple[Tracks, dict[str, Any]]:
        frames = frame[None] if frames is None else frames
        self._frames, self._last_frame = frames, frame
        # A user's own `observe_objects` has to be asked at every step.
        if self._follow is None or getattr(self.observe_objects, "__func__", 0) is not _OWN_OBSERVE:
            self._follow = self._follow or self._streams.follower(len(frames))
            return super()._track(frame, frames)
        found, self._health = self._follow(frames) or self._see(frames)
        tracks = self._tracker.track_all(ONLY_ENV, self._selection(found) if self._selection else found).tracks(0)
        return tracks, {"objects": tracks.objects, "objects_overflow": tracks.overflow, "objects_health": self._health}

    def _see(self, frames: np.ndarray) -> tuple[ObjectTable, float]:
        found, healths = self._streams.see(ONLY_ENV, frames[None])
        return found, healths.item()

    def _picture(self, frame: np.ndarray) -> np.ndarray:
        """Sprites that take turns show at half their strength or more, much as on a television."""
        if frame is not self._last_frame or len(self._frames) == 1:
            return frame
        return (frame / 2 + self._frames.max(axis=0) / 2).astype(np.uint8)

    def _take_frame_skip(self) -> None:
        if self._finder.knows_frame_skip and not self._knows_frame_skip and (setup := self._finder.setup):
            self.atari_setup, self._knows_frame_skip = setup, True
            self._streams.set_frame_skip(setup.frame_skip)
            warn_once(skip_concerns(self.bundle, setup))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_follow": None}

    def _source_info(self) -> dict[str, Any]:
        return {"objects_health": self._health}

    def _reset_source(self, seed: int | None) -> None:
        if seed is not None:  # Otherwise the signs go on, since an episode may be too short to show them.
            self._streams.healths[0].clear()

    def _clone_source(self) -> Any:
        return copy.deepcopy(self._streams.healths)

    def _restore_source(self, state: Any) -> None:
        self._finder.forget()
        if all(isinstance(own, Health) for own in state or [None]):  # The snapshot may be the twin's.
            self._streams.healths = copy.deepcopy(state)


_OWN_OBSERVE = MOCObjectWrapper.observe_objects
