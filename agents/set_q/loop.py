"""Playing from object vectors, and learning from that play."""

import itertools
import math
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


class Explorer:
    """Random actions that are held for a heavy-tailed number of steps. Single ones would go nowhere."""

    def __init__(self, actions: int, settings: LearnSettings, rng: np.random.Generator) -> None:
        self._actions, self._settings, self._rng = actions, settings, rng
        self._action = self._left = 0

    def action(self, share: float, is_lost: bool) -> int | None:
        """None where the agent should choose. One that `is_lost` never does, and holds its actions for longer."""
        fallen = min(share / _EXPLORING_SHARE, 1)
        chance = _FIRST_EXPLORATION + fallen * (self._settings.exploration - _FIRST_EXPLORATION)
        if not self._left and (is_lost or share < _RANDOM_SHARE or self._rng.random() < chance):
            self._action = int(self._rng.integers(self._actions))
            longest = self._settings.longest_hold
            self._left = min(int(longest ** self._rng.random() if is_lost else self._rng.zipf(_HOLD_EXPONENT)), longest)
        if not self._left:
            return None
        self._left -= 1
        return self._action


class OnlineLearning:
    """Chooses each action of a rollout, and learns from each step."""

    def __init__(self, env: Budget, q_lambda: QLambda, rng: np.random.Generator) -> None:
        self._env, self._q_lambda, self._rng = env, q_lambda, rng
        self._explorer = Explorer(len(q_lambda.action_names), q_lambda.settings, rng)
        self.steps, self._is_rewarded = 0, bool(q_lambda.replay.rewards[: q_lambda.replay.size].any())

    def act(self, steps: list[Step]) -> list[int]:
        (step,) = steps
        self._summary, self._lives = self._summarize(step), step.info.get("lives", 0)
        self._share = self._env.used / self._env.limit
        # Without a reward all values stay zero, and the agent would take its first action for ever.
        action = self._explorer.action(self._share, self._share >= _RANDOM_SHARE and not self._is_rewarded)
        return [self._q_lambda.best_action(self._summary) if action is None else action]

    def learn(self, step: Step) -> float | None:
        """From the step that the latest action led to. Returns the loss, if a round was due."""
        if not math.isfinite(step.reward):
            raise ValueError(f"The env gave the reward {step.reward}. Rewards must be finite numbers.")
        replay, ends = self._q_lambda.replay, step.terminated or step.info.get("lives", 0) < self._lives
        replay.add(self._summary, step.action, step.reward, ENDS if ends else GOES_ON)
        if step.is_last and not ends:
            last = self._summarize(step)
            replay.add(last, self._q_lambda.best_action(last), 0, BREAKS_OFF)
        self.steps, self._is_rewarded = self.steps + 1, self._is_rewarded or bool(step.reward)
        is_due = self.steps % ROUND == 0 and self._share >= _RANDOM_SHARE / 2
        return self._q_lambda.learn(self._share, self._rng) if is_due else None

    def _summarize(self, step: Step) -> np.ndarray:
        return self._q_lambda.encoder.summarize(step.observation[None])[0]


def play_and_learn(
    env: Budget, q_lambda: QLambda, run: RunFolder, seed: int, checkpoint_every: int, progress: bool
) -> Curve:
    """Play until `env`'s budget is spent. A resumed run starts a new episode, since the emulator is never stored."""
    curve: Curve = []

    def save(used: float) -> None:
        save_checkpoint(run.checkpoint, {"learner": q_lambda.state_dict(), "used": used, "episodes": curve})

    def record(step: Step) -> None:
        if not step.number:
            return
        if (loss := learning.learn(step)) is not None:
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
        save(0)  # A run without a checkpoint is cleared away after an error, and the detector with it.
    rng = np.random.default_rng([seed, 1, q_lambda.replay.size])
    learning, used = OnlineLearning(env, q_lambda, rng), int(env.used)
    seeds = itertools.chain([int(rng.integers(HELD_OUT_SEED))], itertools.repeat(None))  # Seeding ALE takes long.
    with (
        SummaryWriter(str(run.logs), purge_step=used) as log,
        tqdm(None, "Playing", env.limit, initial=used, unit="step", mininterval=1, disable=not progress) as bar,
        suppress(BudgetSpent),
    ):
        rollout(env, learning.act, seeds, record=record)
    save(env.limit)
    return curve
