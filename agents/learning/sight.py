"""A detector for the steps so far, and those steps as it sees them."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.agents.learning.classes import with_unknowns
from ocperception.agents.learning.envs import LearningEnvs
from ocperception.agents.learning.footage import PlayedFootage
from ocperception.agents.learning.history import History
from ocperception.agents.learning.player import with_steadiest_player
from ocperception.agents.set_q.settings import LearnSettings
from ocperception.core.games import Game
from ocperception.core.shrink import Shrink
from ocperception.data.collect import store_footage
from ocperception.envs.wrappers.pixels import MOCObjectWrapper
from ocperception.evaluation.rollout.driver import Step
from ocperception.perception.bundle.bundle import load_bundle
from ocperception.training.pipeline.train import train_bundle
from ocperception.training.settings import TrainSettings

DATA, SIGHT = "data", "sight"
"""The folders of the stacks and of the bundle with the agent's features."""
_PLAYER_HOLD = 60
"""Steps. All else is seen from the player, and its last place is a better guess than the middle of the frame."""
_REFIT_STEPS = 1.5
"""Times the first detector's, since a later one has twice the stacks."""


def fit_sight(
    envs: LearningEnvs,
    histories: Sequence[History],
    work: Path,
    settings: LearnSettings,
    seed: int,
    command: str,
    progress: bool,
) -> None:
    """Make `SIGHT` in `work`. What is already there is kept."""
    if (work / SIGHT / "bundle.json").exists():
        return
    game, data, folder = envs.description.game, work / DATA, work / "bundle"
    if not data.exists():
        footage: Any = PlayedFootage(game, histories, seed)
        store_footage(footage, data, footage.sizes, seed, Shrink.choose(tuple(footage.frame_size), None), progress)
    if not (folder / "bundle.json").exists() or (folder / "unfinished-bundle").exists():
        steps = round(settings.detector_steps * (_REFIT_STEPS if len(histories) > 1 else 1))
        training = TrainSettings(steps=steps, seed=seed)
        options: dict[str, Any] = {"ram": False, "device": "cpu", "small": True, "progress": progress}
        train_bundle(game, folder, training, data=data, command=command, **options)
    bundle = load_bundle(folder, device="cpu")

    def random_play(spec: Game) -> Iterator[Step]:
        replace(bundle, spec=spec).save(trial := folder / "trial", overwrite=True)
        return perceived(envs.recorded, trial, histories[:1])

    spec = with_steadiest_player(bundle.spec, bundle.ridge.names, random_play, envs.action_names)
    settings = replace(settings, controls=settings.controls and envs.has_joystick)
    bundle = replace(bundle, spec=_for_agent(spec, settings))
    (with_unknowns(bundle) if settings.unknowns else bundle).save(work / SIGHT, overwrite=True)
    shutil.rmtree(folder)


def _for_agent(spec: Game, settings: LearnSettings) -> Game:
    schema = spec.schema
    classes = [
        replace(kind, capacity=1, hold=_PLAYER_HOLD) if kind.role == "player" else kind for kind in schema.classes
    ]
    features = tuple(dict.fromkeys(settings.features + schema.chosen_features * settings.readings))
    return replace(spec, schema=schema.with_classes(classes).with_features(features))


class _Onlooker(MOCObjectWrapper):
    """Is handed the frames, and never steps its env."""

    shown = np.empty(0)

    def _frames_behind(self, frame: np.ndarray, is_first: bool) -> np.ndarray:
        return self.shown[-self.bundle.spec.flicker_frames :]


def perceived(env: gym.Env, bundle: Path, histories: Sequence[History]) -> Iterator[Step]:
    """The stored steps of `env`, with the vectors that its wrapper would have given with `bundle`."""
    onlooker, episode, score = _Onlooker(env, bundle, device="cpu"), -1, 0.0
    for history in histories:
        for entry, onlooker.shown in history:
            vector, info = onlooker.follow(onlooker.shown[-1], None if entry.number else 0, entry.action)
            episode, score = (episode, score + entry.reward) if entry.number else (episode + 1, 0.0)
            outcome = entry.action, entry.reward, score, entry.terminated, entry.is_last
            yield Step(env, episode, entry.number, vector, info | {"lives": entry.lives}, *outcome)
