"""Q(lambda) in rounds: returns are computed for many runs of steps at once, and then fitted in small batches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ocperception.agents.set_q.adamw import AdamW
from ocperception.agents.set_q.encoder import SetEncoder
from ocperception.agents.set_q.forecast import Forecast, what_followed
from ocperception.agents.set_q.network import SetNetwork
from ocperception.agents.set_q.replay import Replay, lambda_returns
from ocperception.agents.set_q.settings import LearnSettings

ROUND = 64
"""Steps between two rounds."""
_BATCH, _RUN = 128, 24
_USES = 2
"""Of each return, since computing it costs a quarter as much as learning from it."""
_HUBER = 2.0
_FORWARD_ROWS = 256
"""More would not stay in the processor's cache."""
_AVERAGING = 0.006
"""For each update. The averaged network acts, gives the returns, and is the one that is saved."""
_HORIZON_SHARE, _HORIZON_GROWS = 1 / 3, 0.5
_DECAY_SHARE, _LAST_RATE = 0.3, 0.2


class QLambda:
    """The networks, the optimiser and the replay of a run of `steps`. It scales rewards unless told not to."""

    def __init__(
        self,
        encoder: SetEncoder,
        action_names: Sequence[str],
        settings: LearnSettings,
        steps: int,
        seed: int,
        scales_rewards: bool = True,
    ) -> None:
        self.encoder, self.action_names, self.settings = encoder, tuple(action_names), settings
        self.steps, self._scales_rewards = steps, scales_rewards
        # The random play of `learn` comes on top, and a time limit adds a row. Unused ones take no memory.
        self.replay = Replay(2 * (steps + min(settings.watch_steps, steps)), encoder.summary_size)
        self._online, self.averaged = (SetNetwork(encoder.input_sizes, action_names, seed) for _ in range(2))
        self._optimizer = AdamW(self._online.flat, self._online.flat_gradients, settings.weight_decay)
        self._forecast = Forecast(self._online.mixing, settings.forecast, settings.weight_decay)

    def action_values(self, summary: np.ndarray) -> np.ndarray:
        return self.averaged(self.encoder.inputs(summary[None]))[0]

    def learn(self, share: float, rng: np.random.Generator) -> float:
        """One round, when `share` of the run is over. Returns the mean squared error."""
        settings, batches = self.settings, max(1, round(ROUND * self.settings.replays / _BATCH))
        rows, returns = self._returns(batches * _BATCH // (_RUN * _USES) + 1, share, rng)
        order = np.hstack([rng.permutation(len(rows)) for _ in range(_USES)])
        followed = what_followed(self.replay, rows)
        rate, total = settings.learning_rate * float(np.interp(share, (1 - _DECAY_SHARE, 1), (1, _LAST_RATE))), 0.0
        for batch in order[: batches * _BATCH].reshape(batches, _BATCH):
            shifts = settings.jitter * rng.standard_normal((_BATCH, 2), np.float32)
            values = self._online(self.encoder.inputs(self.replay.summaries[rows[batch]], shifts))
            actions, wanted = self.replay.actions[rows[batch]], followed[batch]
            errors = values[np.arange(_BATCH), actions] - returns[batch]
            in_hidden = self._forecast.fit(self._online.hidden, actions, wanted, rate) if settings.forecast else 0.0
            self._online.backward(actions, errors.clip(-_HUBER, _HUBER) / _BATCH, in_hidden)
            self._optimizer.step(rate)
            total += float(errors @ errors) / _BATCH
        self.averaged.flat += (1 - (1 - _AVERAGING) ** batches) * (self._online.flat - self.averaged.flat)
        return total / batches

    def _returns(self, count: int, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        replay, settings = self.replay, self.settings
        runs = replay.runs(count, _RUN + 1, rng)
        parts = np.array_split(runs.ravel(), -(-runs.size // _FORWARD_ROWS))
        values = np.vstack([self.averaged(self.encoder.inputs(replay.summaries[part])) for part in parts])
        values = values.reshape(*runs.shape, -1)
        taken = np.take_along_axis(values, replay.actions[runs][..., None], axis=2)[..., 0]
        best = values.max(axis=2)
        horizon = _HORIZON_SHARE ** max(1 - share / _HORIZON_GROWS, 0) / (1 - settings.discount)
        rewards = replay.scaled_rewards(runs).astype(np.float32) if self._scales_rewards else replay.rewards[runs]
        outcomes = replay.outcomes[runs]
        returns = lambda_returns(rewards, outcomes, best, taken, 1 - 1 / horizon, float(settings.trace))
        return runs[:, :-1].ravel(), returns.ravel()

    def state_dict(self) -> dict[str, Any]:
        networks = [torch.from_numpy(own.flat) for own in (self._online, self.averaged)]
        parts = {"networks": networks, "optimizer": self._optimizer.state_dict(), "replay": self.replay.state_dict()}
        forecast = {"weights": torch.from_numpy(self._forecast.flat), **self._forecast.optimizer.state_dict()}
        return parts | {"forecast": forecast}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._online.flat[:], self.averaged.flat[:] = (own.numpy() for own in state["networks"])
        self._optimizer.load_state_dict(state["optimizer"])
        self.replay.load_state_dict(state["replay"])
        if "forecast" in state:  # A run of 0.1.0 resumes with no forecast.
            self._forecast.flat[:] = state["forecast"]["weights"].numpy()
            self._forecast.optimizer.load_state_dict(state["forecast"])
