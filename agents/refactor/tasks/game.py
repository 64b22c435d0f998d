"""Tasks that are played in an env."""

import itertools
import os
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.agents.agent.agent import Agent
from ocperception.agents.agent.loading import load_agent
from ocperception.agents.refactor.observations import Actor, Demonstrations, Observations
from ocperception.agents.refactor.settings import StudyRecipe
from ocperception.agents.refactor.tasks.base import Task
from ocperception.agents.refactor.teachers import Teacher, as_teacher, scripted_teacher
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, MAX_STEPS
from ocperception.formats.fingerprints import Fingerprinted

_SIDE_BY_SIDE = 50


class GameTask(Task):
    """A teacher plays the demonstrations, and a score is an episode's return. The env's script teaches by default.

    It takes the arguments of `Task`.
    """

    def __init__(self, name: str, *, teacher: Any, pictures: Mapping[str, Any], bundle: str | None) -> None:
        super().__init__(name, teacher=teacher, pictures=pictures, bundle=bundle)
        self._teacher: Teacher = scripted_teacher
        if teacher is not None:
            self._teacher, self.teacher_input = self._open_teacher(teacher)

    def _open_teacher(self, choice: Any) -> tuple[Teacher, Fingerprinted]:
        is_stored = isinstance(choice, str | os.PathLike)
        player = load_agent(choice) if is_stored else choice
        if getattr(player, "game", self.name) != self.name:
            raise ValueError(f"The teacher plays {player.game}, not {self.name}")
        if isinstance(player, Agent):
            with closing(self.make_env()) as env:
                player.check_env(env)
        title = os.fspath(choice) if is_stored else getattr(choice, "__name__", type(choice).__name__)
        return as_teacher(player), Fingerprinted(title, getattr(player, "fingerprint", title))

    def follow(self, player: Any) -> None:
        """Let this player teach from now on, as `as_teacher` takes it."""
        self._teacher = as_teacher(player)

    @abstractmethod
    def make_env(self, test: Any = None) -> gym.Env:
        """The env of one of `tests`, or by default the one for training."""

    def teach(self, observation: np.ndarray, env: gym.Env, first: bool) -> np.ndarray:
        """The teacher's number for each action. `first` says that the observation starts an episode."""
        return self._teacher(observation, env, first)

    def reference_actors(self, outputs: int) -> dict[str, Actor]:
        def teacher(seen: Observations) -> np.ndarray:
            return np.stack(
                [self.teach(array, env, seen.first) for array, env in zip(seen.arrays, seen.envs, strict=True)]
            )

        rng = np.random.default_rng(0)
        return {
            "Scripted teacher" if self._teacher is scripted_teacher else "Teacher": teacher,
            "Random": lambda seen: rng.random((len(seen.arrays), outputs)),
        }

    def demonstrate(self, recipe: StudyRecipe, seed: int) -> Demonstrations:
        rng = np.random.default_rng(seed)
        with closing(self.make_env()) as env:
            shape, actions = env.observation_space.shape or (), int(env.action_space.n)  # type: ignore[attr-defined]
            observations = np.empty((recipe.demonstrations, *shape), env.observation_space.dtype)
            outputs, boxes = np.empty((recipe.demonstrations, actions), np.float32), list[np.ndarray]()
            for epsilon in itertools.cycle(recipe.epsilons):
                observation, info = env.reset(seed=int(rng.integers(HELD_OUT_SEED)))
                for step, row in enumerate(range(len(boxes), len(outputs))[: recipe.episode_steps]):
                    observations[row], outputs[row] = observation, self.teach(observation, env, not step)
                    boxes.append(info.get("boxes"))  # type: ignore[arg-type]
                    action = rng.integers(actions) if rng.random() < epsilon else outputs[row].argmax()
                    observation, _, terminated, truncated, info = env.step(int(action))
                    if terminated or truncated:
                        break
                if len(boxes) == len(outputs):
                    break
        return Demonstrations(Observations(observations, boxes), outputs)

    def score(self, actor: Actor, test: Any, episodes: int) -> list[float]:
        returns = [0.0] * episodes
        with ExitStack() as stack:
            envs = [stack.enter_context(closing(self.make_env(test))) for _ in range(min(episodes, _SIDE_BY_SIDE))]
            for first in range(0, episodes, len(envs)):
                playing = {
                    episode: (env, *env.reset(seed=HELD_OUT_SEED + episode))
                    for episode, env in zip(range(first, episodes), envs, strict=False)
                }
                for step in range(MAX_STEPS):
                    own, observations, infos = zip(*playing.values(), strict=True)
                    outputs = actor(
                        Observations(np.stack(observations), [info.get("boxes") for info in infos], own, not step)
                    )
                    for episode, env, action in zip(list(playing), own, outputs.argmax(axis=1).tolist(), strict=True):
                        observation, reward, terminated, truncated, info = env.step(action)
                        returns[episode] += float(reward)
                        playing[episode] = env, observation, info
                        if terminated or truncated:
                            del playing[episode]
                    if not playing:
                        break
        return returns
