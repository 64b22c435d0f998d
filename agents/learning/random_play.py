"""The first part of the budget: random play, and a detector that learns from it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ocperception.agents.learning.envs import LearningEnvs
from ocperception.agents.set_q.budget import Budget, BudgetSpent
from ocperception.agents.set_q.settings import LearnSettings
from ocperception.core.shrink import Shrink
from ocperception.data.collect import store_footage
from ocperception.data.dataset import NO_ACTION, STACK, Stacks
from ocperception.data.sources.footage import Sample
from ocperception.models.space.elbo import ElboSettings
from ocperception.motion.scenery.console import is_console
from ocperception.perception.bundle.bundle import Bundle, load_bundle
from ocperception.training.moc.objective import MOCSettings
from ocperception.training.pipeline.train import train_bundle
from ocperception.training.settings import TrainSettings

_STEPS_A_STACK = 4
_TEST_SHARE, _MIN_TEST_STEPS = 0.05, 30
_LONGEST_HOLDS = (1, 2, 4, 16)
"""In stacks. Short holds show what the actions move, and long ones take the player far."""
_DETECTOR = TrainSettings(
    pairs=3,
    learning_rate=5e-3,
    matrix_rate=0,
    repainted=0.4,
    moc=MOCSettings(presence_weight=100.0),
    elbo=ElboSettings(every=4),
)
"""The learner was tuned with this and the `scenery` source. It needs exact boxes more than it needs rare objects."""
_PLAYER_HOLD = 6
"""Steps. All else is seen from the player, so it must outlast a blink."""


class RandomPlay:
    """Footage of random play that stays within `steps`."""

    labelled, play = False, "random"

    def __init__(self, envs: LearningEnvs, steps: int, seed: int) -> None:
        self.name, self.random_action = envs.description.game, NO_ACTION
        self.frame_size = tuple(envs.for_detector.observation_space.shape[:2])  # type: ignore[index]
        self._env = Budget(envs.for_detector, steps, envs.description.no_ops, envs.frames_a_step)
        self._frames_a_stack, self._steps = _STEPS_A_STACK * envs.frames_a_step, steps
        self._seeds: list[int] = []
        self._stacks = self._play(np.random.default_rng([seed, 0]))

    def samples(self, split: str, count: int, seed: int, record: dict[str, Any]) -> Iterator[Sample]:
        """The test split is the end of the same play."""
        held_back = max(_TEST_SHARE * self._steps, _MIN_TEST_STEPS)
        limit = {"train": self._steps - held_back, "validation": 0, "test": self._steps}[split]
        with suppress(BudgetSpent):
            while self._env.used < limit:
                yield next(self._stacks), []
        record["episode_seeds"] = list(self._seeds)

    def close(self) -> None:
        """The env is the caller's."""

    def _play(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        held, ended = 0, True
        while True:
            if ended:
                self._seeds.append(int(rng.integers(10**6)))
                self._env.reset(seed=self._seeds[-1])
            if not held:
                self.random_action = int(rng.integers(self._env.action_space.n))  # type: ignore[attr-defined]
                held = int(rng.integers(1, rng.choice(_LONGEST_HOLDS) + 1))
            frames, ended, held = list[np.ndarray](), False, held - 1
            # An irregular length, so that stacks do not lock on to an animation.
            for _ in range(max(STACK, self._frames_a_stack - int(rng.integers(2 * STACK)))):
                frame, _, terminated, truncated, _ = self._env.step(self.random_action)
                frames.append(np.array(frame))
                if ended := terminated or truncated:
                    break
            yield np.stack((frames[:1] * STACK + frames)[-STACK:])


def learn_objects(
    envs: LearningEnvs,
    steps: int,
    work: Path,
    settings: LearnSettings,
    seed: int,
    command: str,
    progress: bool,
) -> Bundle:
    """A bundle with the agent's features, from the frames in `work`/data. What is already in `work` is kept."""
    data, folder = work / "data", work / "bundle"
    if not data.exists():
        footage: Any = RandomPlay(envs, steps, seed)
        expected = steps // (_STEPS_A_STACK - (envs.frames_a_step > 1))
        store_footage(footage, data, {"train": expected}, seed, Shrink.choose(footage.frame_size, None), progress)
    if not (folder / "bundle.json").exists() or (folder / "unfinished-bundle").exists():
        motion: Any = "scenery" if is_console(Stacks(data, "train").frame_size) else "auto"
        training = replace(_DETECTOR, steps=settings.detector_steps, motion=motion, seed=seed)
        options: dict[str, Any] = {"ram": False, "device": "cpu", "small": True, "progress": progress}
        train_bundle(envs.description.game, folder, training, data=data, command=command, **options)
    bundle = load_bundle(folder, device="cpu")
    schema = bundle.spec.schema
    classes = [
        replace(kind, capacity=1, hold=_PLAYER_HOLD) if kind.role == "player" else kind for kind in schema.classes
    ]
    return replace(
        bundle, spec=replace(bundle.spec, schema=schema.with_classes(classes).with_features(settings.features))
    )
