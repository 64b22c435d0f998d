"""The one-line wrapper: object vectors from pixels."""

import copy
import os
from collections.abc import Sequence
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.schema import SlotOrder
from ocperception.core.tracks import Tracks
from ocperception.envs.atari.frames import FrameFinder
from ocperception.envs.atari.inspection import AtariSetup, check_single_env, warn_once
from ocperception.envs.atari.painter import Painter
from ocperception.envs.wrappers.base import BaseObjectWrapper, Sight, feature_list
from ocperception.envs.wrappers.bundle_choice import bundle_for, concerns, other_env_concerns, recordable, skip_concerns
from ocperception.envs.wrappers.class_choice import Classes, choose_from_pixels, recordable_classes
from ocperception.perception.health.signal import Health
from ocperception.perception.plan import StepPlan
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
        self._plan: StepPlan | None = None
        self._painter: Painter | None = None
        self._planned_sight: Sight | None = None
        self._may_plan = True
        self._frames = self._last_frame = np.empty(0)
        self._streams = Streams(self.bundle, 1)
        self._selection = ClassSelection.needed_for(self.bundle.schema.class_names, schema.class_names)
        self._knows_frame_skip = False
        warn_once(concerns(self.bundle, bundle, setup) + other_env_concerns(self.bundle, env))
        self._take_frame_skip()

    @property
    def device(self) -> str:
        """Where the detector runs, with "auto" resolved."""
        return self.bundle.device

    def step(self, action: Any) -> tuple[np.ndarray, SupportsFloat, bool, bool, dict[str, Any]]:
        painter = self._painter
        if painter is None or getattr(self.observe_objects, "__func__", 0) is not _OWN_OBSERVE:
            result = super().step(action)
            if self._may_plan:  # No sooner, since Gymnasium checks that the first steps' frames share no memory.
                self._make_plan(self._finder.is_plain and not self._resets_itself and self._ocatari is None)
            return result
        plan: Any = self._plan
        emulator: Any = self._emulator
        if plan.previous is not None:
            self._keep_previous(plan)
        emulator.painter = painter
        try:
            frame, reward, terminated, truncated, info = self.env.step(action)
        except BaseException:  # The painter may have stopped in mid-stroke.
            self._drop_plan()
            raise
        finally:
            emulator.painter = None
        if self._controls is not None:
            self._controls.press(action)
        if frame is painter.frame:
            self._latest, self._sight = None, self._planned_sight
            observation, info = plan.run(self._tracker, self._controls, info)
        else:  # The env has been changed.
            self._make_plan(paints=False)
            observation, info = self._observe(frame, info)
        return observation, reward, terminated, truncated, info

    def _make_plan(self, paints: bool) -> None:
        self._drop_plan()
        self._may_plan, count = False, self._finder.count
        if self._streams.has_follower:
            self._painter = painter = Painter(self.env.unwrapped, count) if paints else None
            frames = painter.frames if painter else np.zeros((count, *self.schema.frame_size, 3), np.uint8)
            follower = self._streams.follower(frames, painter.stamps if painter else None)
            self._plan = StepPlan(follower, self._selection, self._tracker, self._reader, self._encoder)
            self._planned_sight = Sight(frames, self._plan.previous) if self._reader else None

    def _drop_plan(self) -> None:
        if self._plan is not None:
            self._require_latest()
        self._plan, self._painter, self._planned_sight, self._may_plan = None, None, None, True

    def _keep_previous(self, plan: StepPlan) -> None:
        if plan.previous is not None and self._sight is not None:
            plan.previous[:] = self._sight.frames[-1]

    def _observe(
        self, frame: np.ndarray, info: dict[str, Any], is_first: bool = False
    ) -> tuple[np.ndarray, dict[str, Any]]:
        frames, plan = self._frames_behind(frame, is_first), self._plan
        # A user's own `observe_objects` has to be asked at every step.
        is_own = getattr(self.observe_objects, "__func__", 0) is _OWN_OBSERVE
        given = frame[None] if frames is None else frames
        fits = plan and given.shape == plan.frames.shape and given.dtype == plan.frames.dtype
        if plan is None or self._painter or is_first or not (is_own and fits):
            self._frames, self._last_frame = given, frame if frames is None else frames[-1]
            return self._observe_in(self._last_frame, given, info, is_first)
        self._keep_previous(plan)
        plan.frames[:] = given
        self._latest, self._sight = None, self._planned_sight
        return plan.run(self._tracker, self._controls, info)

    def _require_latest(self) -> tuple[np.ndarray, Tracks]:
        if self._latest is None and self._plan is not None:  # The plan's arrays are only copied on demand.
            self._frames = self._plan.frames.copy()
            self._last_frame = self._frames[-1]
            self._latest = self._last_frame, self._plan.tracks()
        return super()._require_latest()

    def observe_objects(self, frame: np.ndarray) -> Detections:
        found, self._health = self._see(self._frames if frame is self._last_frame else frame[None])
        return (self._selection(found) if self._selection else found).detections(0)

    def _frames_behind(self, frame: np.ndarray, is_first: bool) -> np.ndarray | None:
        if not self._finder.is_needed:
            return None
        frames = self._finder.behind(frame, is_first)
        self._take_frame_skip()
        return frames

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
        if self._plan is not None:
            self._require_latest()
        return super().__getstate__() | {"_plan": None, "_painter": None, "_planned_sight": None, "_may_plan": True}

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
