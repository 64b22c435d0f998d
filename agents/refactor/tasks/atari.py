"""An Atari game as a task: a shipped agent teaches, and the student plays from the same perceived objects."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.agents.agent.agent import Agent
from ocperception.agents.features.egocentric import EgocentricView
from ocperception.agents.refactor.observations import Observations
from ocperception.agents.refactor.presets import ATARI
from ocperception.agents.refactor.proposals import SlotProposer
from ocperception.agents.refactor.settings import StudyRecipe
from ocperception.agents.refactor.tasks.game import GameTask
from ocperception.core.detections import Detections
from ocperception.envs.make import make_frame_env
from ocperception.envs.wrappers.pixels import MOCObjectWrapper
from ocperception.evaluation.rollout.driver import Step
from ocperception.formats.fingerprints import Fingerprinted
from ocperception.perception.bundle.bundle import load_bundle
from ocperception.perception.tracking.tracker import Tracker
from ocperception.runs.run_folder import RunFolder

_FALSE_SIZE = 8


class FalseObjects(MOCObjectWrapper):
    """Each step adds `count` objects of any class but the player's, anywhere in the playfield, before tracking.

    With None, each episode draws its own count. `clean_vector` is the observation without them.
    """

    def __init__(self, env: gym.Env, bundle: str | None, view: Mapping[str, Any], count: int | None = None) -> None:
        super().__init__(env, bundle, device="cpu", **view)
        self.count, self._clean_tracker = count, Tracker(self.schema)

    def _reset_source(self, seed: int | None) -> None:
        super()._reset_source(seed)
        self._rng = np.random.default_rng(seed)
        self._clean_tracker.reset()
        self._added = self._rng.choice(list(ATARI.tests)) if self.count is None else self.count

    def observe_objects(self, frame: np.ndarray) -> Detections:
        found = super().observe_objects(frame)
        self.clean_vector = self._encode(frame, self._clean_tracker.track(found))
        if not self._added:
            return found
        field, classes = self.bundle.spec.playfield, EgocentricView(self.schema).classes
        corners = self._rng.uniform(field[:2], np.subtract(field[2:], _FALSE_SIZE), (self._added, 2))
        labels = self._rng.choice([kind.name for kind in classes[1:] or classes], self._added)
        return Detections.concatenate([found, Detections(np.hstack([corners, corners + _FALSE_SIZE]), labels)])


class AtariTask(GameTask):
    """The game's shipped agent teaches by default."""

    def __init__(self, name: str, teacher: Any, bundle: str | None) -> None:
        self.bundle, self._shipped = bundle, f"ALE/{name}-v5"
        super().__init__(name, {}, self._shipped if teacher is None else teacher)

    def _fit_to(self, player: Any) -> None:
        self._view = player.trained_for.view(self.bundle) if isinstance(player, Agent) else {}
        super()._fit_to(player)

    def make_env(self, **test: Any) -> FalseObjects:
        return FalseObjects(make_frame_env(self.name), self.bundle, self._view, **test)

    def teach(self, step: Step) -> np.ndarray:
        """While it demonstrates, the teacher is spared the false objects that its student sees."""
        env: Any = step.env
        return self.teacher(step._replace(observation=env.clean_vector) if env.count is None else step)

    def stored_inputs(self) -> dict[str, Fingerprinted]:
        fingerprint = load_bundle(self.bundle or self._shipped, device="cpu").fingerprint
        return super().stored_inputs() | {"bundle": Fingerprinted(self.bundle, fingerprint)}

    def make_proposer(
        self, observations: Observations, recipe: StudyRecipe, run: RunFolder, threads: int, progress: bool
    ) -> SlotProposer:
        with closing(self.make_env()) as env:
            return SlotProposer(env.schema)

    def augment(self, observations: Observations, recipe: StudyRecipe, seed: int) -> None:
        """Vectors have no background to swap."""
