"""An Atari game as a task: a shipped agent teaches, and the student plays from the same perceived objects."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.agents.refactor.observations import Observations
from ocperception.agents.refactor.proposals import SlotProposer
from ocperception.agents.refactor.settings import GraphSettings, StudyRecipe
from ocperception.agents.refactor.tasks.game import GameTask
from ocperception.core.detections import Detections
from ocperception.envs.make import make_frame_env
from ocperception.envs.wrappers.pixels import MOCObjectWrapper
from ocperception.formats.fingerprints import Fingerprinted
from ocperception.perception.bundle.bundle import load_bundle
from ocperception.perception.tracking.tracker import Tracker
from ocperception.runs.run_folder import RunFolder

_FALSE_OBJECTS = (0, 3)
_FALSE_SIZE = 8


class FalseObjects(MOCObjectWrapper):
    """Each step adds `count` objects of any class but the player's, anywhere in the playfield, before tracking.

    `clean_vector` is the observation without them.

    Args:
        env: One that gives frames.
        bundle: A bundle's folder, or None for the shipped one.
        count: With None, each episode draws its own.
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
        self.clean_vector = self._encode(frame, self._clean_tracker.track(found))
        if not self._added:
            return found
        field, names = self.bundle.spec.playfield, self.schema.class_names
        corners = self._rng.uniform(field[:2], np.subtract(field[2:], _FALSE_SIZE), (self._added, 2))
        labels = self._rng.choice(names[1:] or names, self._added)
        return Detections.concatenate([found, Detections(np.hstack([corners, corners + _FALSE_SIZE]), labels)])


class AtariTask(GameTask):
    """Tested with and without false objects. The game's shipped agent teaches by default.

    It takes the arguments of `Task`.
    """

    varies = "false objects"
    tests = _FALSE_OBJECTS
    takes_bundle = True
    differences = (
        "The paper has no Atari task. The objects are the bundle's, whose card gives their recall. The students saw "
        "false objects in half of their episodes, and the teacher never did."
    )
    recipe = StudyRecipe(
        demonstrations=40_000,
        steps=8000,
        graph=GraphSettings(edges="star", head=True),
        detector=None,
        epsilons=(0.02, 0.1),
        data_parameters=True,
        episodes=30,
    )

    def __init__(self, name: str, *, teacher: Any, pictures: Mapping[str, Any], bundle: str | None) -> None:
        self._shipped = f"ALE/{name}-v5"
        super().__init__(name, teacher=self._shipped if teacher is None else teacher, pictures=pictures, bundle=bundle)

    def make_env(self, test: Any = None) -> FalseObjects:
        return FalseObjects(make_frame_env(self.name), self.bundle, test)

    def teach(self, observation: np.ndarray, env: Any, first: bool) -> np.ndarray:
        """While it demonstrates, the teacher is spared the false objects that its student sees."""
        return super().teach(env.clean_vector if env.count is None else observation, env, first)

    def stored_inputs(self) -> dict[str, Fingerprinted]:
        fingerprint = load_bundle(self.bundle or self._shipped, device="cpu").fingerprint
        return super().stored_inputs() | {"bundle": Fingerprinted(self.bundle, fingerprint)}

    def make_proposer(
        self, seen: Observations, recipe: StudyRecipe, run: RunFolder, threads: int, progress: bool
    ) -> SlotProposer:
        with closing(self.make_env()) as env:
            return SlotProposer(env.schema)

    def augment(self, seen: Observations, recipe: StudyRecipe, seed: int) -> None:
        """Vectors have no background to swap."""
