"""Each task's demonstrations and tests, behind one interface."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, Protocol

import gymnasium as gym
import numpy as np

from ocperception.agents.refactor.recipes import Recipe
from ocperception.agents.refactor.teachers import Teacher
from ocperception.agents.tasks.multi_mnist import multi_mnist
from ocperception.evaluation.episodes import HELD_OUT_SEED, MAX_STEPS

_SIDE_BY_SIDE = 50


@dataclass(frozen=True)
class Views:
    """What players may look at: the observations, and for upper bounds and teachers, the truth behind them."""

    observations: np.ndarray
    boxes: Sequence[np.ndarray] = ()
    envs: Sequence[gym.Env] = ()
    first: bool = False
    """Whether they start their episodes."""


Actor = Callable[[Views], np.ndarray]
"""Gives (B, outputs)."""


class Task(Protocol):
    name: str
    axis: str
    """What the tests vary."""
    tests: tuple[Any, ...]
    """From the one that is like training to the hardest."""

    def demonstrate(self, recipe: Recipe, seed: int) -> tuple[Views, np.ndarray]:
        """Views in the order of play, and the teacher's outputs."""

    def score(self, actor: Actor, test: Any, episodes: int) -> list[float]:
        """On held-out seeds."""


@dataclass
class EnvTask:
    name: str
    axis: str
    tests: tuple[Any, ...]
    make: Callable[[Any], gym.Env]
    """The env of a test, or with None the one for demonstrations."""
    teacher: Teacher

    def demonstrate(self, recipe: Recipe, seed: int) -> tuple[Views, np.ndarray]:
        rng = np.random.default_rng(seed)
        with closing(self.make(None)) as env:
            shape, actions = env.observation_space.shape or (), int(env.action_space.n)  # type: ignore[attr-defined]
            observations = np.empty((recipe.demonstrations, *shape), env.observation_space.dtype)
            outputs, boxes = np.empty((recipe.demonstrations, actions), np.float32), list[np.ndarray]()
            for epsilon in itertools.cycle(recipe.epsilons):
                observation, info = env.reset(seed=int(rng.integers(HELD_OUT_SEED)))
                for step, row in enumerate(range(len(boxes), len(outputs))[: recipe.episode_steps]):
                    observations[row], outputs[row] = observation, self.teacher(observation, env, not step)
                    boxes.append(info.get("boxes"))  # type: ignore[arg-type]
                    action = rng.integers(actions) if rng.random() < epsilon else outputs[row].argmax()
                    observation, _, terminated, truncated, info = env.step(int(action))
                    if terminated or truncated:
                        break
                if len(boxes) == len(outputs):
                    break
        return Views(observations, boxes), outputs

    def score(self, actor: Actor, test: Any, episodes: int) -> list[float]:
        returns = [0.0] * episodes
        with ExitStack() as stack:
            envs = [stack.enter_context(closing(self.make(test))) for _ in range(min(episodes, _SIDE_BY_SIDE))]
            for first in range(0, episodes, len(envs)):
                playing = {
                    episode: (env, *env.reset(seed=HELD_OUT_SEED + episode))
                    for episode, env in zip(range(first, episodes), envs, strict=False)
                }
                for step in range(MAX_STEPS):
                    own, observations, infos = zip(*playing.values(), strict=True)
                    outputs = actor(Views(np.stack(observations), [info.get("boxes") for info in infos], own, not step))
                    for episode, env, action in zip(list(playing), own, outputs.argmax(axis=1).tolist(), strict=True):
                        observation, reward, terminated, truncated, info = env.step(action)
                        returns[episode] += float(reward)
                        playing[episode] = env, observation, info
                        if terminated or truncated:
                            del playing[episode]
                    if not playing:
                        break
        return returns

    def teach(self, views: Views) -> np.ndarray:
        return np.stack([self.teacher(*pair, views.first) for pair in zip(views.observations, views.envs, strict=True)])


@dataclass
class SumTask:
    """Multi-MNIST. A picture scores 100 if its sum is told within 0.5."""

    options: dict[str, Any]
    name: str = "MultiMNIST"
    axis: str = "digits"
    tests: tuple[Any, ...] = (3, 4)

    def demonstrate(self, recipe: Recipe, seed: int) -> tuple[Views, np.ndarray]:
        pictures = multi_mnist(recipe.demonstrations, seed=seed, **self.options)
        return Views(pictures.frames, pictures.boxes), pictures.sums[:, None].astype(np.float32)

    def score(self, actor: Actor, test: Any, episodes: int) -> list[float]:
        pictures = multi_mnist(episodes, [test], split="test", seed=HELD_OUT_SEED, **self.options)
        return (100.0 * (np.abs(actor(Views(pictures.frames, pictures.boxes))[:, 0] - pictures.sums) < 0.5)).tolist()


def pixel_task(name: str, teacher: Teacher, options: dict[str, Any]) -> Task:
    """`options` are the task's own `background` and `digits`."""
    allowed = {
        "FallingDigit": ("background", "digits"),
        "MultiMNIST": ("background", "digits"),
        "Forager": ("background",),
    }
    if surplus := set(options) - set(allowed.get(name, ())):
        raise ValueError(f"{name} has no {' or '.join(sorted(surplus))} to choose. Leave it out.")
    if name == "MultiMNIST":
        return SumTask(options)
    variants: dict[Any, dict[str, Any]]
    if name == "BigFish":
        axis, unseen = "backgrounds", {"first_level": 200, "unseen_backgrounds": True}
        variants = {"water": {"first_level": 200}, "space": unseen}
    else:
        axis, counts = ("targets", (3, 5, 7, 9)) if name == "FallingDigit" else ("dots", (2, 3, 5, 10))
        variants = {count: {axis: count} for count in counts}

    def make(test: Any) -> gym.Env:
        return gym.make(f"ocperception/{name}-v0", disable_env_checker=True, **options, **variants.get(test, {}))

    return EnvTask(name, axis, tuple(variants), make, teacher)
