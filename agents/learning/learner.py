"""Q(lambda) in rounds: returns are computed for many runs of steps at once, and then fitted in small batches."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ocperception.agents.learning.network import NumpyView, SetNetwork
from ocperception.agents.learning.replay import Replay, lambda_returns
from ocperception.agents.learning.scenes import SceneReader
from ocperception.agents.learning.settings import LearnSettings

ROUND = 64
"""Steps between two rounds."""
_BATCH, _RUN = 128, 24
_FORWARD_ROWS = 512
"""More would not stay in the processor's cache."""
_AVERAGING = 0.006
"""For each update. The averaged network acts, gives the returns, and is the one that is saved."""
_HORIZON_SHARE, _HORIZON_GROWS = 1 / 3, 0.5
_DECAY_SHARE, _LAST_RATE = 0.3, 0.2


class Learner:
    def __init__(self, reader: SceneReader, action_names: Sequence[str], settings: LearnSettings, steps: int) -> None:
        self._reader, self._settings = reader, settings
        self.replay = Replay(steps, reader.summary_size)
        self._online = SetNetwork(reader.input_sizes, action_names)
        self.averaged = copy.deepcopy(self._online).requires_grad_(False)
        self._optimizer = torch.optim.AdamW(
            self._online.parameters(), betas=(0.9, 0.99), eps=1e-5, weight_decay=settings.weight_decay, fused=True
        )
        self._values = NumpyView(self.averaged)

    def best_action(self, summary: np.ndarray) -> int:
        return int(self._values(self._reader.inputs(summary[None])).argmax())

    def learn(self, share: float, rng: np.random.Generator) -> float:
        """One round, when `share` of the run is over. Returns the mean loss."""
        settings, batches = self._settings, max(1, round(ROUND * self._settings.replays / _BATCH))
        rows, returns = self._returns(-(-batches * _BATCH // _RUN), share, rng)
        rate = settings.learning_rate * np.interp(share, (1 - _DECAY_SHARE, 1), (1, _LAST_RATE))
        self._optimizer.param_groups[0]["lr"], total = float(rate), 0.0
        for batch in rng.permutation(len(rows))[: batches * _BATCH].reshape(batches, _BATCH):
            shifts = settings.jitter * rng.standard_normal((_BATCH, 2), np.float32)
            values = self._online(self._reader.inputs(self.replay.summaries[rows[batch]], shifts))
            taken = values.gather(1, torch.from_numpy(self.replay.actions[rows[batch], None]))
            loss = functional.huber_loss(taken, torch.from_numpy(returns[batch, None]), delta=2.0)
            self._optimizer.zero_grad()
            loss.backward()
            self._optimizer.step()
            total += loss.item()
        with torch.no_grad():
            for averaged, online in zip(self.averaged.parameters(), self._online.parameters(), strict=True):
                averaged.lerp_(online, 1 - (1 - _AVERAGING) ** batches)
        return total / batches

    def _returns(self, count: int, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        replay, settings = self.replay, self._settings
        runs = replay.runs(count, _RUN + 1, rng)
        parts = np.array_split(runs.ravel(), -(-runs.size // _FORWARD_ROWS))
        values = torch.cat([self.averaged(self._reader.inputs(replay.summaries[part])) for part in parts]).numpy()
        values = values.reshape(*runs.shape, -1)
        taken = np.take_along_axis(values, replay.actions[runs][..., None], axis=2)[..., 0]
        horizon = _HORIZON_SHARE ** max(1 - share / _HORIZON_GROWS, 0) / (1 - settings.discount)
        rewards, outcomes = replay.scaled_rewards(runs).astype(np.float32), replay.outcomes[runs]
        returns = lambda_returns(rewards, outcomes, values.max(axis=2), taken, 1 - 1 / horizon, float(settings.trace))
        return runs[:, :-1].ravel(), returns.ravel()

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {"online": self._online, "averaged": self.averaged, "optimizer": self._optimizer, "replay": self.replay}
