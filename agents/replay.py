"""Prioritised n-step replay, which SB3 lacks."""

from typing import Any

import numpy as np
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.vec_env import VecNormalize

_CANDIDATES = 8
"""Uniform draws per sample. Resampling those by priority needs no sum tree."""
_PRIORITY_EXPONENT = 0.6
_CORRECTION_EXPONENT = 0.5


class PrioritizedReplay(ReplayBuffer):
    """Replays surprising transitions more often. After `sample`, `weights` holds the batch's importance weights."""

    def __init__(self, *args: Any, n_steps: int, gamma: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.optimize_memory_usage:
            raise ValueError("Prioritised replay does not support optimize_memory_usage=True")
        self.n_steps, self.gamma = n_steps, gamma
        self.priorities = np.ones((self.buffer_size, self.n_envs), np.float32)

    def add(self, *args: Any, **kwargs: Any) -> None:
        self.priorities[self.pos] = 1.0
        super().add(*args, **kwargs)

    def sample(self, batch_size: int, env: VecNormalize | None = None) -> ReplayBufferSamples:
        # SB3 seeds and uses numpy's global generator.
        candidates = np.random.randint(self.size() * self.n_envs, size=_CANDIDATES * batch_size)  # noqa: NPY002
        totals = self.priorities.take(candidates).cumsum(dtype=np.float64)
        marks = (np.arange(batch_size) + np.random.random()) * (totals[-1] / batch_size)  # noqa: NPY002
        self._sampled = candidates[totals.searchsorted(marks).clip(max=len(candidates) - 1)]
        weights = self.priorities.take(self._sampled) ** -_CORRECTION_EXPONENT
        self.weights = self.to_torch(weights[:, None] / weights.mean())
        return self._n_step_samples(self._sampled // self.n_envs, self._sampled % self.n_envs, env)

    def reprioritize(self, td_errors: np.ndarray) -> None:
        """For the latest batch."""
        self.priorities.put(self._sampled, (np.abs(td_errors) + 1e-3) ** _PRIORITY_EXPONENT)

    def _n_step_samples(
        self, rows: np.ndarray, envs: np.ndarray, env: VecNormalize | None = None
    ) -> ReplayBufferSamples:
        steps = np.arange(self.n_steps)
        ahead, columns = (rows[:, None] + steps) % self.buffer_size, envs[:, None]
        # A return stops at the end of its episode, and at the newest transition.
        stops = (self.dones[ahead, columns] > 0) | (ahead == (self.pos - 1) % self.buffer_size)
        stops[:, -1] = True
        last_step = stops.argmax(axis=1)
        last = (rows + last_step) % self.buffer_size
        rewards = self._normalize_reward(self.rewards[ahead, columns], env) * (steps <= last_step[:, None])
        arrays = (
            self._normalize_obs(self.observations[rows, envs], env),
            self.actions[rows, envs],
            self._normalize_obs(self.next_observations[last, envs], env),
            (self.dones[last, envs] * (1 - self.timeouts[last, envs]))[:, None],
            (rewards * self.gamma**steps).sum(axis=1, keepdims=True, dtype=np.float32),
            (self.gamma ** (last_step[:, None] + 1)).astype(np.float32),
        )
        return ReplayBufferSamples(*(self.to_torch(array, copy=False) for array in arrays))  # type: ignore[arg-type]
