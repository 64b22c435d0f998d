"""Playing from object vectors, and learning from that play."""

import itertools
import math
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from ocperception.agents.set_q.budget import Budget, BudgetSpent
from ocperception.agents.set_q.q_lambda import ROUND, QLambda
from ocperception.agents.set_q.replay import BREAKS_OFF, ENDS, GOES_ON
from ocperception.agents.set_q.settings import LearnSettings
from ocperception.agents.training.job import Curve, recent_return
from ocperception.evaluation.rollout.driver import Step, rollout
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED
from ocperception.runs.checkpoint import load_checkpoint, save_checkpoint
from ocperception.runs.run_folder import RunFolder

_RANDOM_SHARE, _EXPLORING_SHARE, _FIRST_EXPLORATION = 0.02, 0.3, 0.1
_HOLD_EXPONENT = 2.0
_FIRST_REWARDS = 5
"""Without a reward all values stay zero, and the agent would take its first action for ever."""
_CATCH_UP = 0.5
"""Of the rounds that earlier steps would have had, if this network had played them."""


class Explorer:
    """Random actions that are held for a heavy-tailed number of steps. Single ones would go nowhere."""

    def __init__(self, actions: int, settings: LearnSettings, rng: np.random.Generator) -> None:
        self._actions, self._settings, self._rng = actions, settings, rng
        self._action = self._left = 0

    def action(self, share: float, is_lost: bool) -> int | None:
        """None where the agent should choose. One that `is_lost` never does, and holds its actions for longer."""
        fallen, longest = min(share / _EXPLORING_SHARE, 1), self._settings.longest_hold
        chance = _FIRST_EXPLORATION + fallen * (self._settings.exploration - _FIRST_EXPLORATION)
        if not self._left and (is_lost or self._rng.random() < chance):
            self._action = int(self._rng.integers(self._actions))
            self._left = min(int(longest ** self._rng.random() if is_lost else self._rng.zipf(_HOLD_EXPONENT)), longest)
        if not self._left:
            return None
        self._left -= 1
        return self._action


class OnlineLearning:
    """Chooses each action of a rollout, and learns from each step."""

    def __init__(self, env: Budget, q_lambda: QLambda, rng: np.random.Generator) -> None:
        self._env, self._q_lambda, self._replay, self._rng = env, q_lambda, q_lambda.replay, rng
        self._explorer = Explorer(len(q_lambda.action_names), q_lambda.settings, rng)
        self._random_steps = _RANDOM_SHARE * q_lambda.steps
        self.steps = 0

    def act(self, steps: list[Step]) -> list[int]:
        is_lost = self._replay.size < self._random_steps or self._replay.rewarded < _FIRST_REWARDS
        if (action := self._explorer.action(self._share, is_lost)) is None:
            action = int(self._q_lambda.action_values(self._summary).argmax())
        return [action]

    def remember(self, step: Step) -> None:
        """Every step of an episode, in their order."""
        if not math.isfinite(step.reward):
            raise ValueError(f"The env gave the reward {step.reward}. Rewards must be finite numbers.")
        summary, lives = self._q_lambda.encoder.summarize(step.observation[None])[0], step.info.get("lives", 0)
        if step.number:
            ends = step.terminated or lives < self._lives
            self._replay.add(self._summary, step.action, step.reward, ENDS if ends else GOES_ON)
            if step.is_last and not ends:
                self._replay.add(summary, int(self._q_lambda.action_values(summary).argmax()), 0, BREAKS_OFF)
        else:
            self._replay.break_off()
        self._summary: np.ndarray = summary
        self._lives: int = lives

    def learn(self) -> float | None:
        """After each action. Returns the loss, if a round was due."""
        self.steps += 1
        is_due = self.steps % ROUND == 0 and self._replay.size >= self._random_steps / 2
        return self._q_lambda.learn(self._share, self._rng) if is_due else None

    def catch_up(self, progress: bool) -> None:
        """Learn from remembered steps, while the horizon grows as it would have."""
        shares = np.linspace(0, self._share, int(_CATCH_UP * self._replay.size / ROUND))
        for share in tqdm(shares, "Catching up", unit="round", mininterval=1, disable=not (progress and len(shares))):
            self._q_lambda.learn(share, self._rng)

    @property
    def _share(self) -> float:
        return self._env.used / self._q_lambda.steps


def play_and_learn(
    env: Budget,
    q_lambda: QLambda,
    run: RunFolder,
    seed: int,
    checkpoint_every: int,
    progress: bool,
    earlier: Iterable[Step] = (),
) -> Curve:
    """Play until `env`'s budget is spent. A resumed run starts a new episode, since the emulator is never stored.

    `earlier` steps, which were played before this network was there, are learned from first.
    """
    curve: Curve = []

    def save(used: float) -> None:
        save_checkpoint(run.checkpoint, {"learner": q_lambda.state_dict(), "used": used, "episodes": curve})

    def record(step: Step) -> None:
        learning.remember(step)
        if not step.number:
            return
        if (loss := learning.learn()) is not None:
            log.add_scalar("train/loss", loss, env.used)
        if learning.steps % ROUND == 0 or env.used >= env.limit:
            bar.update(int(env.used) - bar.n)
        if learning.steps % checkpoint_every == 0:
            save(env.used)
        if step.is_last:
            curve.append((int(env.used), step.score))
            log.add_scalar("rollout/score", step.score, env.used)
            bar.set_postfix(score=f"{recent_return(curve[-5:]):.1f}", refresh=False)

    if run.checkpoint.exists():
        state = load_checkpoint(run.checkpoint)
        q_lambda.load_state_dict(state["learner"])
        env.used, curve = state["used"], [(step, score) for step, score in state["episodes"]]
    else:
        learning = OnlineLearning(env, q_lambda, np.random.default_rng([seed, 3]))
        for step in earlier:
            learning.remember(step)
        learning.catch_up(progress)
        save(env.used)  # A run without a checkpoint is cleared away after an error, and the detector with it.
    rng = np.random.default_rng([seed, 1, q_lambda.replay.size])
    learning, used = OnlineLearning(env, q_lambda, rng), int(env.used)
    seeds = itertools.chain([int(rng.integers(HELD_OUT_SEED))], itertools.repeat(None))  # Seeding ALE takes long.
    with (
        SummaryWriter(str(run.logs), purge_step=used) as log,
        tqdm(None, "Playing", q_lambda.steps, initial=used, unit="step", mininterval=1, disable=not progress) as bar,
        suppress(BudgetSpent),
    ):
        rollout(env, learning.act, seeds, record=record)
    save(env.limit)
    return curve
