"""The second part of the budget: playing from object vectors, and learning from that play."""

import math
from collections import deque
from contextlib import ExitStack, suppress

import numpy as np
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from ocperception.agents.learning.protocol import Budget, BudgetSpent
from ocperception.agents.set_q.q_lambda import ROUND, QLambda
from ocperception.agents.set_q.replay import BREAKS_OFF, ENDS, GOES_ON
from ocperception.agents.set_q.settings import LearnSettings
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED, MAX_STEPS
from ocperception.runs.checkpoint import load_checkpoint, save_checkpoint
from ocperception.runs.run_folder import RunFolder

GAME_EPISODE = "game_episode"
"""The key of an env's `RecordEpisodeStatistics` that lies under other rewards than the game's."""
_RANDOM_SHARE, _EXPLORING_SHARE, _FIRST_EXPLORATION = 0.02, 0.3, 0.1
_HOLD_EXPONENT = 2.0


class Explorer:
    """Random actions that are held for a heavy-tailed number of steps. Single ones would go nowhere."""

    def __init__(self, actions: int, settings: LearnSettings, rng: np.random.Generator) -> None:
        self._actions, self._settings, self._rng = actions, settings, rng
        self._action = self._left = 0

    def action(self, share: float) -> int | None:
        """None where the agent should choose."""
        fallen = min(share / _EXPLORING_SHARE, 1)
        chance = _FIRST_EXPLORATION + fallen * (self._settings.exploration - _FIRST_EXPLORATION)
        if not self._left and (share < _RANDOM_SHARE or self._rng.random() < chance):
            self._action = int(self._rng.integers(self._actions))
            self._left = min(int(self._rng.zipf(_HOLD_EXPONENT)), self._settings.longest_hold)
        if not self._left:
            return None
        self._left -= 1
        return self._action


def play_and_learn(
    env: Budget, learner: QLambda, run: RunFolder, seed: int, checkpoint_every: int, progress: bool
) -> list[tuple[int, float]]:
    """Play until `env`'s budget is spent. Returns the step and the score at each episode's end.

    A resumed run starts a new episode, since the emulator's state is never stored.
    """
    reader, steps = learner.reader, env.limit
    episodes: list[tuple[int, float]] = []

    def keep(used: float) -> None:
        save_checkpoint(run.checkpoint, {"learner": learner.state_dict(), "used": used, "episodes": episodes})

    if run.checkpoint.exists():
        state = load_checkpoint(run.checkpoint)
        learner.load_state_dict(state["learner"])
        env.used, episodes = state["used"], [(step, score) for step, score in state["episodes"]]
    else:
        keep(0)  # A run without a checkpoint is cleared away after an error, and the detector with it.
    replay, played, rng = learner.replay, 0, np.random.default_rng([seed, 1, learner.replay.size])
    explorer, recent = Explorer(len(learner.action_names), learner.settings, rng), deque[float](maxlen=5)
    with (
        SummaryWriter(str(run.logs), purge_step=int(env.used)) as log,
        tqdm(None, "Playing", steps, initial=int(env.used), unit="step", mininterval=1, disable=not progress) as bar,
        suppress(BudgetSpent),
        ExitStack() as ending,
    ):
        ending.callback(lambda: bar.update(int(env.used) - bar.n))
        episode_seed: int | None = int(rng.integers(HELD_OUT_SEED))
        while True:
            vector, info = env.reset(seed=episode_seed)
            score, episode_seed = 0.0, None  # Seeding an emulator takes long.
            for step in range(1, MAX_STEPS + 1):
                summary, lives, share = reader.summarize(vector[None])[0], info.get("lives", 0), env.used / steps
                if (action := explorer.action(share)) is None:
                    action = learner.best_action(summary)
                vector, reward, terminated, truncated, info = env.step(action)
                if not math.isfinite(reward := float(reward)):
                    raise ValueError(f"The env gave the reward {reward}. Rewards must be finite numbers.")
                score, ends = score + reward, terminated or info.get("lives", 0) < lives
                replay.add(summary, action, reward, ENDS if ends else GOES_ON)
                if (truncated or step == MAX_STEPS) and not ends:
                    last = reader.summarize(vector[None])[0]
                    replay.add(last, learner.best_action(last), 0, BREAKS_OFF)
                if (played := played + 1) % ROUND == 0:
                    bar.update(int(env.used) - bar.n)
                    if share >= _RANDOM_SHARE / 2:
                        log.add_scalar("train/loss", learner.learn(share, rng), env.used)
                if played % checkpoint_every == 0:
                    keep(env.used)
                if terminated or truncated:
                    break
            score = float(info[GAME_EPISODE]["r"]) if GAME_EPISODE in info else score
            episodes.append((int(env.used), score))
            recent.append(score)
            log.add_scalar("rollout/score", score, env.used)
            bar.set_postfix(score=f"{np.mean(recent):.1f}", refresh=False)
    keep(steps)
    return episodes
