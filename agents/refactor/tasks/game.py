"""Tasks that are played in an env."""

import itertools
import os
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.agents.agent.loading import load_agent
from ocperception.agents.refactor.observations import Demonstrations, Observations, Outputs
from ocperception.agents.refactor.settings import StudyRecipe
from ocperception.agents.refactor.tasks.base import Task
from ocperception.agents.refactor.teachers import Teacher, as_teacher, scripted_teacher
from ocperception.evaluation.rollout.driver import Step, rollout
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, MAX_STEPS
from ocperception.formats.fingerprints import Fingerprinted

_SIDE_BY_SIDE = 50


class GameTask(Task):
    """A teacher, by default the env's script, plays the demonstrations. A score is an episode's return."""

    def __init__(self, name: str, pictures: Mapping[str, Any], teacher: Any) -> None:
        super().__init__(name, pictures)
        self.teacher: Teacher = scripted_teacher
        if teacher is not None:
            is_stored = isinstance(teacher, str | os.PathLike)
            player = load_agent(teacher) if is_stored else teacher
            if getattr(player, "game", name) != name:
                raise ValueError(f"The teacher plays {player.game}, not {name}")
            self._fit_to(player)
            title = os.fspath(teacher) if is_stored else getattr(teacher, "__name__", type(teacher).__name__)
            self.teacher = as_teacher(player)
            self.teacher_input = Fingerprinted(title, getattr(player, "fingerprint", title))

    def _fit_to(self, player: Any) -> None:
        if hasattr(player, "check_env"):
            with self.make_env() as env:
                player.check_env(env)

    def make_env(self, **test: Any) -> gym.Env:
        """The env of a test, or by default the one for training."""
        return gym.make(f"ocperception/{self.name}-v0", disable_env_checker=True, **self.pictures, **test)

    def teach(self, step: Step) -> np.ndarray:
        return self.teacher(step)

    def reference_players(self, outputs: int) -> dict[str, Outputs]:
        rng, title = np.random.default_rng(0), "Scripted teacher" if self.teacher is scripted_teacher else "Teacher"
        return {
            title: lambda batch: np.stack([self.teach(step) for step in batch.steps]),
            "Random": lambda batch: rng.random((len(batch.arrays), outputs)),
        }

    def demonstrate(self, recipe: StudyRecipe, seed: int) -> Demonstrations:
        rng, epsilons, boxes = np.random.default_rng(seed), itertools.cycle(recipe.epsilons), list[Any]()
        with self.make_env() as env:
            space, actions = env.observation_space, int(env.action_space.n)  # type: ignore[attr-defined]
            arrays = np.empty((recipe.demonstrations, *(space.shape or ())), space.dtype)
            targets = np.empty((recipe.demonstrations, actions), np.float32)

            def act(steps: list[Step]) -> list[int]:
                (step,), row = steps, len(boxes)
                arrays[row], targets[row] = step.observation, self.teach(step)
                boxes.append(step.info.get("boxes"))
                return [int(rng.integers(actions) if rng.random() < epsilon else targets[row].argmax())]

            while missing := len(targets) - len(boxes):
                epsilon = next(epsilons)
                rollout(env, act, [int(rng.integers(HELD_OUT_SEED))], max_steps=min(missing, recipe.episode_steps))
        return Demonstrations(Observations(arrays, boxes), targets)

    def score(self, player: Outputs, test: Mapping[str, Any], episodes: int) -> list[float]:
        def act(steps: list[Step]) -> list[int]:
            return player(Observations.of(steps)).argmax(axis=1).tolist()

        with ExitStack() as stack:
            envs = [stack.enter_context(self.make_env(**test)) for _ in range(min(episodes, _SIDE_BY_SIDE))]
            seeds = range(HELD_OUT_SEED, HELD_OUT_SEED + episodes)
            return [episode.score for episode in rollout(envs, act, seeds, max_steps=MAX_STEPS)]
