"""Trains set-q on objects that are given: those of RAM, or of a finished bundle."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.agents.concepts.rewards import ObjectRewardWrapper
from ocperception.agents.set_q.agent import SET_Q, SetQAgent
from ocperception.agents.set_q.budget import Budget
from ocperception.agents.set_q.loop import play_and_learn
from ocperception.agents.set_q.q_lambda import QLambda
from ocperception.agents.set_q.settings import MAX_STEPS, OF_OBJECTS, LearnSettings
from ocperception.agents.training.job import Trained, TrainingJob
from ocperception.agents.training.memory import check_replay_fits
from ocperception.core.checks import check_choice, check_int, check_number
from ocperception.envs.wrappers.ram import NOISE_LIMITS
from ocperception.formats.upgrades.run import with_earlier_defaults
from ocperception.runs.run_folder import RunFolder
from ocperception.sweep.cpu_clock import counting_cpu, read_seconds

_STEPS = 100_000
_EPSILON = 0.001
"""A greedy agent that forgets to serve would wait for ever. Many more random actions would cost lives."""
_OWN = sorted(asdict(LearnSettings()).keys() - OF_OBJECTS)


class SetQTrainer:
    """A `Trainer`."""

    def __init__(self, job: TrainingJob) -> None:
        if job.envs not in (None, 1) or job.threads != 1 or job.device != "cpu":
            raise ValueError(
                f"{SET_Q} plays one env on one CPU thread. Leave out envs, threads and device, or choose another "
                "algorithm, such as dueling-dqn."
            )
        steps = check_int("steps", _STEPS if job.steps is None else job.steps, 1, MAX_STEPS)
        settings, self._noise = self.check_hyperparameters(SET_Q, job.hyperparameters)
        if self._noise and job.env.source != "ram":
            raise ValueError(f"Only objects from RAM take {', '.join(self._noise)}. Leave that out, or train on RAM.")
        settings = with_earlier_defaults(settings, job.record, SET_Q, "recipe.")
        assert job.env.schema is not None
        encoder = settings.encoder(job.env.schema, job.without)
        check_replay_fits(steps, 4 * encoder.summary_size, "Choose fewer steps.")
        self._job, self._steps = job, steps
        self._q_lambda = QLambda(encoder, job.action_names, settings, steps, job.seed, job.reward is None)
        self.recipe = {"steps": steps} | {name: own for name, own in asdict(settings).items() if name in _OWN}
        self.recipe |= self._noise

    @staticmethod
    def check_hyperparameters(algorithm: str, values: Mapping[str, Any]) -> tuple[LearnSettings, dict[str, float]]:
        """Returns the learner's settings, and the twin's noise."""
        for name in values:
            check_choice(f"A hyperparameter of the algorithm {algorithm}", name, [*_OWN, *NOISE_LIMITS])
        noise = {
            name: check_number(name, values[name], 0, most) for name, most in NOISE_LIMITS.items() if name in values
        }
        return LearnSettings(**{name: own for name, own in values.items() if name in _OWN}), noise

    def train(self, run: RunFolder) -> Trained:
        job = self._job
        env: gym.Env = job.env.make(**self._noise)
        if job.reward is not None:
            # It is given the sign of the game's, and its result is not scaled: a small bonus would become the unit.
            env = ObjectRewardWrapper(gym.wrappers.TransformReward(env, lambda own: np.sign(float(own))), job.reward)
        with closing(Budget(env, self._steps)) as budget, counting_cpu(clock := run.work / "cpu-time.json"):
            curve = play_and_learn(budget, self._q_lambda, run, job.seed, job.checkpoint_every, job.progress)
        weights = self._q_lambda.averaged.flat
        weights[:] = weights.astype(np.float16)  # So that its file is half as large.
        agent = SetQAgent.of(self._q_lambda, trained_for=job.env, provenance={}, evaluation_epsilon=_EPSILON)
        return Trained(agent, curve, read_seconds(clock) or 0)
