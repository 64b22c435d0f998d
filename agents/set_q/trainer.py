"""Trains `learn`'s agent on objects that are given: those of RAM, or of a finished bundle."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.agents.concepts.rewards import ObjectReward, ObjectRewardWrapper, reward_record
from ocperception.agents.learning.protocol import Budget
from ocperception.agents.sb3.envs import EnvSettings
from ocperception.agents.sb3.progress import CURVE, recent_return, write_curve
from ocperception.agents.set_q.agent import SetQAgent
from ocperception.agents.set_q.encoder import SetEncoder
from ocperception.agents.set_q.loop import GAME_EPISODE, play_and_learn
from ocperception.agents.set_q.q_lambda import QLambda
from ocperception.agents.set_q.settings import MAX_STEPS, OF_OBJECTS, LearnSettings
from ocperception.core.checks import check_choice, check_int
from ocperception.evaluation.rollout import episodes
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import open_run
from ocperception.sweep.cpu_clock import counting_cpu, read_seconds

_STEPS = 100_000


def train_set_q(
    setup: EnvSettings,
    folder: Path,
    *,
    without: Sequence[str],
    reward: ObjectReward | None,
    steps: int | None,
    hyperparameters: Mapping[str, Any],
    seed: int,
    checkpoint_every: int,
    overwrite: bool,
    progress: bool,
    command: str | None,
) -> SetQAgent:
    """The arguments are those of `train_agent`."""
    steps, settings = check_int("steps", _STEPS if steps is None else steps, 1, MAX_STEPS), _settings(hyperparameters)
    recipe = {name: value for name, value in asdict(settings).items() if name not in OF_OBJECTS}
    provenance: dict[str, Any] = {
        "seed": seed,
        "source": setup.source,
        "bundle": setup.bundle,
        "recipe": {"steps": steps, **recipe},
        **({} if reward is None else {"reward": reward_record(reward)}),
    }
    with isolated(seed, threads=1), closing(setup.make()) as plain:
        reader = SetEncoder(plain.schema, settings.relative, without)
        names = plain.get_wrapper_attr("get_action_meanings")()
        learner = QLambda(reader, names, settings, steps, seed, scales_rewards=reward is None)
        env = Budget(plain if reward is None else _rewarded(plain, reward), steps)
        repeated = {
            "game": setup.game,
            "algorithm": SetQAgent.algorithm,
            "features": plain.schema.chosen_features,
            "frame_skip": setup.frame_skip,
            "without": sorted(without),
            "own reward": reward is not None,
        }
        with open_run(
            folder, "agent", repeated | provenance | {"bundle": setup.bundle_input()}, overwrite, [CURVE]
        ) as run:
            with counting_cpu(clock := run.work / "cpu-time.json"):
                curve = play_and_learn(env, learner, run, seed, checkpoint_every, progress)
            minutes = round((read_seconds(clock) or 0) / 60, 1)
            provenance |= {"command": command, "cpu_minutes": minutes, "final_return": recent_return(curve)}
            agent = SetQAgent.of(learner, setup.game, setup.frame_skip, provenance)
            agent.save(run.results)
            write_curve(run.results, curve)
    return agent


def _settings(hyperparameters: Mapping[str, Any]) -> LearnSettings:
    known = sorted(asdict(LearnSettings()).keys() - OF_OBJECTS)
    for name in hyperparameters:
        check_choice(f"A hyperparameter of {SetQAgent.algorithm}", name, known)
    return LearnSettings(**hyperparameters)


def _rewarded(env: gym.Env, reward: ObjectReward) -> gym.Env:
    """`reward` is given the sign of the game's, and its result is not scaled: a small bonus would become the unit."""
    env = gym.wrappers.RecordEpisodeStatistics(gym.wrappers.TimeLimit(env, episodes.MAX_STEPS), stats_key=GAME_EPISODE)
    return ObjectRewardWrapper(gym.wrappers.TransformReward(env, lambda points: np.sign(float(points))), reward)
