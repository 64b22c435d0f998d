"""Trains any of SB3's algorithms by its recipe."""

from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from functools import partial

import gymnasium as gym
import numpy as np
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv
from tqdm import tqdm

from ocperception.agents.agent.mirror import Mirror
from ocperception.agents.agent.sb3_policy import acting_part
from ocperception.agents.sb3 import relearning
from ocperception.agents.sb3.agent import SB3Agent
from ocperception.agents.sb3.envs import make_training_env
from ocperception.agents.sb3.hyperparameters import check_hyperparameters, with_hyperparameters
from ocperception.agents.sb3.model import build_model
from ocperception.agents.sb3.networks import frozen_policy, input_count
from ocperception.agents.sb3.progress import Progress
from ocperception.agents.sb3.recipes import leaving_out, recipe_for, with_class_names
from ocperception.agents.training.job import Trained, TrainingJob
from ocperception.agents.training.memory import check_replay_fits
from ocperception.agents.training.state_collector import StateCollector
from ocperception.core.checks import check_int
from ocperception.envs.atari.inspection import warn_once
from ocperception.runs.run_folder import RunFolder

MAX_ENVS = 256


class SB3Trainer:
    """A `Trainer`."""

    check_hyperparameters = staticmethod(check_hyperparameters)

    def __init__(self, job: TrainingJob) -> None:
        start, schema = job.start, job.env.schema
        assert schema is not None and (start is None or isinstance(start, SB3Agent))
        recipe = recipe_for(job.algorithm, job.env.game, schema, refine=start is not None)
        recipe = with_class_names(recipe, schema, job.env.class_labels or [])
        if start is not None:
            recipe = replace(recipe, network=start.network, mirror_row=start.mirror.row if start.mirror else None)
        if job.reward is not None and recipe.mirror_row is not None:
            if start is None:  # The reward may tell apart what the mirror shows as one.
                recipe = replace(recipe, mirror_row=None)
            else:
                warn_once(["The refined agent sees the game mirrored, so your reward must not tell up from down."])
        recipe = leaving_out(recipe, schema, job.without)
        self._relearns = start is not None and recipe.network != start.network
        recipe = recipe.sized(
            steps=recipe.steps if job.steps is None else check_int("steps", job.steps, 1 - self._relearns, 10**10),
            envs=recipe.envs if job.envs is None else check_int("envs", job.envs, 1, MAX_ENVS),
        )
        recipe = with_hyperparameters(recipe, job.algorithm, job.hyperparameters)
        size = "buffer_size" if "buffer_size" in recipe.options else "n_steps"
        kept, self._fix = recipe.options[size] * (recipe.envs if size == "n_steps" else 1), f"Choose a smaller {size}."
        # Each step holds float32 inputs, before and after.
        check_replay_fits(min(kept, recipe.steps), 8 * input_count(recipe.network, schema), self._fix)
        self._job, self._start, self._schema, self._recipe, self.recipe = job, start, schema, recipe, asdict(recipe)
        self._used = np.flatnonzero(["FIRE" in name or not recipe.always_fire for name in job.action_names])
        self._mirror = None if recipe.mirror_row is None else Mirror.of(recipe.mirror_row, job.action_names)

    def train(self, run: RunFolder) -> Trained:
        job, recipe = self._job, self._recipe
        make_one = partial(make_training_env, job.env, recipe, self._used, self._mirror, job.reward)
        title = f"{job.algorithm} on {job.env.game}"
        with (
            closing(DummyVecEnv([make_one] * recipe.envs)) as envs,
            tqdm(total=recipe.steps, desc=title, unit="step", mininterval=1, disable=not job.progress) as bar,
        ):
            try:
                model = build_model(job.algorithm, recipe, envs, self._schema, job.seed, job.device)
            except MemoryError as error:
                raise ValueError(f"The buffer does not fit in memory: {error}. {self._fix}") from error
            progress = Progress(bar, run.checkpoint, job.checkpoint_every)
            if self._start is not None and not run.checkpoint.exists():
                first = self._relearned(self._start) if self._relearns else self._start
                for network in (model.policy.q_net, model.policy.q_net_target):
                    network.load_state_dict(acting_part(first.policy).state_dict())  # type: ignore[union-attr]
            progress.resume(model)
            # Each run has its own block of env seeds, and a resumed run does not replay its first episodes.
            envs.seed(job.seed * MAX_ENVS + model.num_timesteps * 1000)
            with closing(configure(str(run.logs), ["tensorboard"])) as logger:
                model.set_logger(logger)
                model.learn(recipe.steps - model.num_timesteps, progress, log_interval=1, reset_num_timesteps=False)
        return Trained(self._agent(acting_part(model.policy).state_dict()), progress.episodes, progress.cpu_seconds)

    def _agent(self, weights: dict) -> SB3Agent:
        job, network = self._job, self._recipe.network
        return SB3Agent(
            algorithm=job.algorithm,
            trained_for=job.env,
            provenance={},
            action_space=gym.spaces.Discrete(len(job.action_names)),
            actions_used=self._used,
            without=tuple(network.get("without", ())),
            mirror=self._mirror,
            policy=frozen_policy(job.algorithm, network, self._schema, len(self._used), weights),
            network=network,
        )

    def _relearned(self, start: SB3Agent) -> SB3Agent:
        """`start`, without what the recipe leaves out."""
        job, student = self._job, self._agent(acting_part(start.policy).state_dict())
        with ExitStack() as stack:
            envs = [stack.enter_context(job.env.make()) for _ in range(relearning.EPISODES)]
            collector = StateCollector(envs, relearning.MAX_STEPS, np.random.default_rng(job.seed))
            relearning.relearn(student, start, collector, job.progress)
        return student
