"""Random play in the real OCAtari, with what the shipped bundle finds in the same frames."""

import enum
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ocperception import Detections, MOCObjectWrapper, load_bundle
from ocperception.compat.ocatari_setup import VIEW, findable_classes, looks_of
from ocperception.envs.atari.tap import EmulatorTap
from ocperception.envs.foreign.ocatari import base_env

EPISODE_STEPS = 750
FRAME_EVERY = 5


class Step(NamedTuple):
    is_first: bool
    found: Detections
    looks: np.ndarray
    frames: tuple[bytes, ...]
    """Compressed, the latest last. Most steps keep none."""
    length: int
    """Of OCAtari's list."""


@dataclass
class Recording:
    table: dict[str, int]
    meanings: dict[str, list[str]]
    pixel_only: list[str]
    frame_shape: tuple[int, ...] = ()
    steps: list[Step] = field(default_factory=list)
    theirs: list[tuple] = field(default_factory=list)
    """OCAtari's objects: step, slot, category, x, y, w, h, orientation and value."""

    def frames(self, step: Step) -> list[np.ndarray]:
        return [np.frombuffer(zlib.decompress(own), np.uint8).reshape(self.frame_shape) for own in step.frames]

    @property
    def is_ragged(self) -> bool:
        """Whether OCAtari's list changes its length, so that it has no slots."""
        return len(Counter(step.length for step in self.steps)) > 1


def _plain(value: Any) -> str | int | None:
    return value.name if isinstance(value, enum.Enum) else None if value is None else int(value)


def record(game: str, steps: int, seed: int) -> Recording:
    from ocatari.core import OCAtari
    from ocatari.ram.extract_ram_info import get_max_objects

    original, bundle = OCAtari(f"ALE/{game}-v5", obs_mode="ori", create_buffer_stacks=[]), load_bundle(game)
    env = MOCObjectWrapper(original, classes=findable_classes(bundle), **VIEW)
    try:
        table = dict(get_max_objects(game, hud=False))
    except AttributeError:
        table = {}
    recording, rng = Recording(table, {}, bundle.pixel_only_classes), np.random.default_rng(seed)
    tap, age = EmulatorTap.on(base_env(env)), 0
    tap.keep(2)
    while len(recording.steps) < steps:
        try:
            if age:
                looks, _, *ended, info = env.step(rng.integers(env.action_space.n))
            else:
                (looks, info), ended = env.reset(seed=None if recording.steps else seed), []
        except (IndexError, NameError):  # Some decoders fail in some scenes.
            if not age:
                raise
            age = 0
            continue
        now = len(recording.steps)
        for slot, thing in enumerate(original.objects):
            if thing and any(thing._nsrepr):
                attributes = (_plain(getattr(thing, name, None)) for name in ("orientation", "value"))
                recording.theirs.append((now, slot, thing.category, *map(int, thing.xywh), *attributes))
                if thing._ns_meaning != ["POSITION"]:
                    recording.meanings[thing.category] = thing._ns_meaning
        frames = [env.frame] if now % FRAME_EVERY == 0 else []
        if any("ORIENTATION" in meaning for meaning in recording.meanings.values()):  # Shapes need every step's.
            frames = list(tap.screens)[-2:]
        found, kept = info["objects"], tuple(zlib.compress(frame.tobytes(), 1) for frame in frames)
        bare = Detections(found.boxes, found.labels, track_ids=found.track_ids, motion=found.motion)
        recording.steps.append(Step(not age, bare, looks_of(looks, found), kept, len(original.objects)))
        age = 0 if any(ended) else (age + 1) % EPISODE_STEPS
    recording.frame_shape = env.frame.shape
    return recording
