"""The first part of the budget, which is played before there is a detector."""

import itertools
from contextlib import suppress

import numpy as np
from tqdm import tqdm

from ocperception.agents.learning.envs import LearningEnvs
from ocperception.agents.learning.footage import steps_a_stack
from ocperception.agents.learning.history import History, RecordedBudget
from ocperception.agents.set_q.budget import BudgetSpent
from ocperception.evaluation.rollout.driver import Step, rollout
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED

_LONGEST_HOLDS = (1, 2, 4, 16)
"""In stacks. Short holds show what the actions move, and long ones take the player far."""


def play_randomly(envs: LearningEnvs, steps: int, history: History, seed: int, progress: bool) -> None:
    env = RecordedBudget(envs.recorded, steps, envs.description.no_ops, history)
    rng, period, held = np.random.default_rng([seed, 0]), steps_a_stack(envs.frames_a_step), list[int]()

    def act(latest: list[Step]) -> list[int]:
        if not (held and latest[0].number):
            stacks = int(rng.integers(1, rng.choice(_LONGEST_HOLDS) + 1))
            held[:] = [int(rng.integers(len(envs.action_names)))] * stacks * period
        return [held.pop()]

    seeds = itertools.chain([int(rng.integers(HELD_OUT_SEED))], itertools.repeat(None))
    with tqdm(None, "Random play", steps, unit="step", disable=not progress) as bar, suppress(BudgetSpent):
        rollout(env, act, seeds, record=lambda _: bar.update(int(env.used) - bar.n))
