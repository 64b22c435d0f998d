"""An Atari game as a task: a shipped agent teaches, and the student plays from the same perceived objects."""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from ocperception.agents.refactor.graphs import Graphs
from ocperception.agents.refactor.tasks import EnvTask, Views
from ocperception.agents.refactor.teachers import Teacher
from ocperception.core.detections import Detections
from ocperception.core.schema import SlotSchema
from ocperception.envs.make import make_frame_env
from ocperception.envs.pixel_wrapper import MOCObjectWrapper
from ocperception.perception.tracker import Tracker

_FALSE_OBJECTS = (0, 3)
_FALSE_SIZE = 8


class FalseObjects(MOCObjectWrapper):
    """Each step adds `count` objects of any class but the player's, anywhere in the playfield, before tracking.

    With None, each episode draws its own count. `clean_vector` is the observation without them.
    """

    def __init__(self, env: gym.Env, bundle: str | None, count: int | None) -> None:
        super().__init__(env, bundle, device="cpu")
        self.count, self._clean_tracker = count, Tracker(self.schema)

    def _reset_source(self, seed: int | None) -> None:
        super()._reset_source(seed)
        self._rng = np.random.default_rng(seed)
        self._clean_tracker.reset()
        self._added = self._rng.choice(_FALSE_OBJECTS) if self.count is None else self.count

    def observe_objects(self, frame: np.ndarray) -> Detections:
        found = super().observe_objects(frame)
        self.clean_vector = self._clean_tracker.update(found)[0]
        if not self._added:
            return found
        field, names = self.bundle.spec.playfield, self.schema.class_names
        corners = self._rng.uniform(field[:2], np.subtract(field[2:], _FALSE_SIZE), (self._added, 2))
        labels = self._rng.choice(names[1:] or names, self._added)
        return Detections.concatenate([found, Detections(np.hstack([corners, corners + _FALSE_SIZE]), labels)])


@dataclass(frozen=True)
class SlotGraphs:
    """Vectors as graphs. An object's look is its class and motion, so the order of a class's slots does not matter."""

    schema: SlotSchema

    def __call__(self, views: Views, spare: int = 0) -> Graphs:
        slots = torch.as_tensor(views.observations, dtype=torch.float32).unflatten(1, (-1, len(self.schema.features)))
        present, points, motion = slots[..., 0] > 0, (slots[..., 1:3] + 1) / 2, slots[..., 3:]
        capacities = torch.tensor([kind.capacity for kind in self.schema.classes])
        classes = torch.eye(len(capacities)).repeat_interleave(capacities, dim=0).expand(len(slots), -1, -1)
        looks = torch.cat([classes, motion.tanh(), (8 * motion).tanh(), (motion == 0).all(dim=2, keepdim=True)], dim=2)
        return Graphs(looks, points.repeat(1, 1, 2), present, torch.zeros_like(present))


def atari_task(game: str, bundle: str | None, teacher: Teacher) -> EnvTask:
    def make(test: Any) -> gym.Env:
        return FalseObjects(make_frame_env(game), bundle, test)

    def teach(observation: np.ndarray, env: Any, first: bool) -> np.ndarray:
        """While it demonstrates, the teacher is spared the false objects that its student sees."""
        return teacher(env.clean_vector if env.count is None else observation, env, first)

    return EnvTask(game, "false objects", _FALSE_OBJECTS, make, teach)
