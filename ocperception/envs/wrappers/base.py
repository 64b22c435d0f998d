"""Frames in, object vectors out: what all object wrappers share."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsFloat

import gymnasium as gym
import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.extras import require_extra
from ocperception.core.games import Game
from ocperception.core.schema import SlotSchema
from ocperception.core.tracks import Tracks
from ocperception.envs.atari.controls import make_controls
from ocperception.envs.atari.inspection import AtariSetup, check_frames, check_single_env, layers
from ocperception.envs.atari.tap import EmulatorTap, Unsaved
from ocperception.envs.foreign.array_conversion import let_objects_pass
from ocperception.envs.foreign.ocatari import base_env, in_gymnasium_order, keep_variant, ocatari_of
from ocperception.kernels.interrupts import interruptible
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.detector import Detector, FrameDetector, frame_detector
from ocperception.perception.encoders import make_encoder, make_reader
from ocperception.perception.readings import FrameReader
from ocperception.perception.readings.controls import Controls
from ocperception.perception.tracking.tracker import Tracker

let_objects_pass()


class Sight(NamedTuple):
    """What a `FrameReader` reads."""

    frames: np.ndarray
    previous: np.ndarray | None


@dataclass(frozen=True)
class Snapshot:
    """A moment of play, from `clone_state`. It lives in memory and is not a stored format."""

    schema: SlotSchema
    emulator: Any
    unsaved: Unsaved | None
    source: Any
    tracker: Tracker
    frame: np.ndarray
    tracks: Tracks
    sight: Sight | None
    controls: Controls | None


class BaseObjectWrapper(gym.Wrapper):
    """Tracks what `observe_objects` reports and encodes it by `schema`."""

    _restarted = False
    """Whether this is a copy whose env has lost its place in the game."""
    _resets_itself = _starts_next = False
    _ocatari: Any = None
    _reader: FrameReader | None = None
    _controls: Controls | None = None
    _sight: Sight | None = None
    """Of the latest step, if there is a reader."""

    def __init__(
        self,
        env: gym.Env,
        schema: SlotSchema,
        show_objects: bool,
        observation: str = "vector",
        spec: Game | None = None,
    ) -> None:
        check_frames(env, schema.frame_size)
        if show_objects:
            require_extra("PIL", "draw", "show_objects=True")
        gym.Wrapper.__init__(self, env)
        self.schema = schema
        self.atari_setup = AtariSetup.of(env)
        self._ocatari = ocatari_of(env)
        self._resets_itself = any(isinstance(layer, gym.wrappers.Autoreset) for layer in layers(env))
        keep_variant(env)
        self.show_objects = show_objects
        self._tracker, self._encoder = Tracker(schema), make_encoder(observation, schema)
        self._reader = make_reader(self._encoder, schema, spec)
        self._controls = make_controls(schema, self.atari_setup.game if self.atari_setup else None, env.action_space)
        self.observation_space = self._encoder.space
        self._emulator = EmulatorTap.on(base_env(env)) if self.atari_setup else None
        self._latest: tuple[np.ndarray, Tracks] | None = None

    def observe_objects(self, frame: np.ndarray) -> Detections:
        """The labelled, untracked objects of the current step."""
        raise NotImplementedError

    def _source_info(self) -> dict[str, Any]:
        """What the source adds to `info`, after `observe_objects`."""
        return {}

    def _reset_source(self, seed: int | None) -> None:
        """Called after the env's reset, before its first frame is observed."""

    def _clone_source(self) -> Any:
        return None

    def _restore_source(self, state: Any) -> None:
        """Return to what `_clone_source` gave."""

    @interruptible
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        frame, info = self.env.reset(seed=seed, options=options)
        return self._begin(frame, info, seed)

    def _begin(self, frame: np.ndarray, info: dict[str, Any], seed: int | None) -> tuple[np.ndarray, dict[str, Any]]:
        self._tracker.reset()
        if self._controls is not None:
            self._controls.release()
        self._restarted = self._starts_next = False
        self._reset_source(seed)
        return self._observe(frame, info, True)

    @interruptible
    def step(self, action: Any) -> tuple[np.ndarray, SupportsFloat, bool, bool, dict[str, Any]]:
        if self._restarted:
            raise gym.error.ResetNeeded(f"A copy of {self.env.unwrapped} starts afresh. Call reset() first.")
        frame, reward, terminated, truncated, info = self.env.step(action)
        if self._controls is not None:
            self._controls.press(action)
        if self._ocatari is not None:
            terminated, truncated = in_gymnasium_order(self._ocatari, terminated, truncated)
        observation, info = self._begin(frame, info, None) if self._starts_next else self._observe(frame, info)
        self._starts_next = self._resets_itself and (terminated or truncated)
        return observation, reward, terminated, truncated, info

    def _observe(
        self, frame: np.ndarray, info: dict[str, Any], is_first: bool = False
    ) -> tuple[np.ndarray, dict[str, Any]]:
        frames = self._frames_behind(frame, is_first)
        if frames is None:
            return self._observe_in(frame, frame[None], info, is_first)
        return self._observe_in(frames[-1], frames, info, is_first)

    def _observe_in(
        self, frame: np.ndarray, frames: np.ndarray, info: dict[str, Any], is_first: bool
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`frame` is the last of `frames`."""
        if self._reader is not None:
            self._look_at(frames, is_first)
        tracks = self._tracker.track(self.observe_objects(frame))
        return self._encode(frame, tracks), info | tracks.info() | self._source_info()

    def _frames_behind(self, frame: np.ndarray, is_first: bool) -> np.ndarray | None:
        """The step's last single frames. None if the observation is all that there is."""
        return None

    def _look_at(self, frames: np.ndarray, is_first: bool) -> None:
        if self._reader is None or not self._reader.needs_previous:
            self._sight = Sight(frames, None)
        else:  # The env may draw the next step into the same buffer.
            self._sight = Sight(frames.copy(), None if is_first or not self._sight else self._sight.frames[-1])

    def _read(self, tracks: Tracks, frames: np.ndarray | None = None) -> Tracks:
        """With what the schema wants from the latest step's frames, or from `frames` in their place."""
        if self._reader is None or self._sight is None:
            return tracks
        tracks = self._reader.added_to(tracks, self._sight.frames if frames is None else frames, self._sight.previous)
        if self._controls is not None:
            self._controls.write(tracks.readings)
        return tracks

    def _encode(self, frame: np.ndarray, tracks: Tracks) -> np.ndarray:
        if self._reader is not None:
            tracks = self._read(tracks)
        self._latest = frame, tracks
        return self._encoder.encode(tracks)

    def follow(
        self, frame: np.ndarray, reset_seed: int | None = None, action: Any = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Observe a step that another wrapper of the same env has made, or with `reset_seed`, its reset."""
        if self._controls is not None and action is not None:
            self._controls.press(action)
        return self._observe(frame, {}) if reset_seed is None else self._begin(frame, {}, reset_seed)

    @property
    def frame(self) -> np.ndarray:
        """The RGB frame behind the latest observation."""
        return self._require_latest()[0]

    def _require_latest(self) -> tuple[np.ndarray, Tracks]:
        if self._latest is None:
            raise gym.error.ResetNeeded("Call reset() first.")
        return self._latest

    def render(self) -> Any:
        """The env's own picture; with `show_objects`, three times as large, with boxes and names."""
        if self.render_mode != "rgb_array" or not (self.show_objects or self.atari_setup):
            return self.env.render()
        from ocperception.perception.overlay import draw_objects

        frame, tracks = self._require_latest()  # ALE's own screen is stale after `restore_state`.
        if not self.show_objects:
            return frame.copy()
        return draw_objects(self._picture(frame), tracks.objects, class_names=self.schema.class_names)

    def _picture(self, frame: np.ndarray) -> np.ndarray:
        """What the boxes are drawn on."""
        return frame

    def clone_state(self) -> Snapshot:
        """The emulator, with its random state, and the tracks, for `restore_state`."""
        frame, tracks = self._require_latest()
        emulator = self._saving_env().get_wrapper_attr("clone_state")(include_rng=True)
        unsaved = self._emulator.unsaved() if self._emulator else None
        tracker, sight, controls = copy.deepcopy((self._tracker, self._sight, self._controls))
        return Snapshot(self.schema, emulator, unsaved, self._clone_source(), tracker, frame, tracks, sight, controls)

    def restore_state(self, snapshot: Snapshot) -> np.ndarray:
        """Return to an earlier moment, and give that moment's observation.

        Args:
            snapshot: From this wrapper's `clone_state`.
        """
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"Expected the result of this wrapper's clone_state(); got {type(snapshot).__name__}")
        if differences := self.schema.differences(snapshot.schema):
            raise ValueError(f"This snapshot is from another kind of env. {'; '.join(differences)}.")
        if self._emulator and snapshot.unsaved:
            self._emulator.restore(snapshot.unsaved)
        self._saving_env().get_wrapper_attr("restore_state")(snapshot.emulator)
        self._restore_source(snapshot.source)
        self._tracker, self._controls = copy.deepcopy((snapshot.tracker, snapshot.controls))
        self._sight = snapshot.sight
        return self._encode(snapshot.frame, snapshot.tracks)  # It may be from an env with another form of observation.

    def _saving_env(self) -> gym.Env:
        return self.env if self._ocatari is None else base_env(self.env)

    def __getstate__(self) -> dict[str, Any]:
        """An `EzPickle` env is copied by making it anew. Only ALE's can be put back in its place."""
        is_lost = self._latest and not self._emulator and isinstance(self.env.unwrapped, gym.utils.EzPickle)
        return vars(self) | {"_restarted": True} if is_lost else vars(self)


def feature_list(features: Sequence[str] | None) -> list[str] | None:
    """`features` in a form that `env.spec` can record."""
    return None if features is None else list(features)


class ObjectWrapper(BaseObjectWrapper, gym.utils.RecordConstructorArgs):
    """Puts your own detector behind the library's tracker and slots.

    Args:
        env: Any env with uint8 RGB frames of `schema.frame_size`.
        detector: A function from a frame to `Detections`, or an object with `perceive(frames)`, such as a bundle.
        schema: The classes that the detector reports, and their capacities.
        observation: The form of the observations: "vector", "tokens", or "planes" (84x84, or as in "planes:42x42").
        show_objects: Whether `render()` draws boxes and names.

    Example:
        >>> def one_ball(frame):
        ...     return Detections([[78, 103, 82, 107]], ["Ball"])
        >>> env = ObjectWrapper(gym.make("ALE/Pong-v5"), one_ball, SlotSchema({"Ball": 1}, features=("present",)))
        >>> env.reset(seed=0)[0].tolist()
        [1.0]
    """

    def __init__(
        self,
        env: gym.Env,
        detector: Detector | FrameDetector,
        schema: SlotSchema,
        *,
        observation: str = "vector",
        show_objects: bool = False,
    ) -> None:
        check_single_env(env)
        if not isinstance(schema, SlotSchema):
            raise TypeError(f"schema must be a SlotSchema, such as SlotSchema({{'Ball': 1}}); got {schema!r}")
        gym.utils.RecordConstructorArgs.__init__(
            self,
            detector=detector,
            schema=schema,
            observation=observation,
            show_objects=show_objects,
            _disable_deepcopy=True,
        )
        spec = detector.spec if isinstance(detector, Bundle) else None
        BaseObjectWrapper.__init__(self, env, schema, show_objects, observation, spec)
        self._detect = frame_detector(detector)

    def observe_objects(self, frame: np.ndarray) -> Detections:
        return self._detect(frame)
