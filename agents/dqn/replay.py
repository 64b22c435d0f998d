"""Prioritised n-step replay, which SB3 lacks."""

from typing import Any

import numpy as np
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.vec_env import VecNormalize

from ocperception.kernels.compiling import kernel

TRANSITION_FIELDS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")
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
        self.n_steps = n_steps
        self._powers = (gamma ** np.arange(n_steps + 1)).astype(np.float32)
        self.priorities = np.ones((self.buffer_size, self.n_envs), np.float32)

    def add(self, *args: Any, **kwargs: Any) -> None:
        self.priorities[self.pos] = 1.0
        super().add(*args, **kwargs)

    def sample(self, batch_size: int, env: VecNormalize | None = None) -> ReplayBufferSamples:
        # SB3 seeds and uses numpy's global generator.
        candidates = np.random.randint(self.size() * self.n_envs, size=_CANDIDATES * batch_size)  # noqa: NPY002
        self._sampled, weights = _resample(self.priorities.reshape(-1), candidates, batch_size, np.random.random())  # noqa: NPY002
        self.weights = self.to_torch(weights[:, None], copy=False)
        return self._n_step_samples(*np.divmod(self._sampled, self.n_envs), env)

    def reprioritize(self, td_errors: np.ndarray) -> None:
        """For the latest batch."""
        self.priorities.put(self._sampled, (np.abs(td_errors) + 1e-3) ** _PRIORITY_EXPONENT)

    def _n_step_samples(
        self, rows: np.ndarray, envs: np.ndarray, env: VecNormalize | None = None
    ) -> ReplayBufferSamples:
        newest = (self.pos - 1) % self.buffer_size
        last, rewards, lengths, ends = _look_ahead(
            rows, envs, self.rewards, self.dones, self.timeouts, newest, self.n_steps
        )
        arrays = (
            self._normalize_obs(self.observations[rows, envs], env),
            self.actions[rows, envs],
            self._normalize_obs(self.next_observations[last, envs], env),
            ends,
            self._normalize_reward(rewards, env) @ self._powers[:-1, None],
            self._powers[lengths],
        )
        return ReplayBufferSamples(*(self.to_torch(array, copy=False) for array in arrays))  # type: ignore[arg-type]


def take_transitions(buffer: ReplayBuffer, source: ReplayBuffer) -> None:
    """Give `buffer` the contents and size of `source`, whichever way each of them samples."""
    if buffer.optimize_memory_usage != source.optimize_memory_usage:
        raise ValueError(f"This buffer needs a model with optimize_memory_usage={source.optimize_memory_usage}")
    for name in ("buffer_size", "n_envs", "pos", "full", *TRANSITION_FIELDS):
        if hasattr(source, name):
            setattr(buffer, name, getattr(source, name))
    if isinstance(buffer, PrioritizedReplay):
        buffer.priorities = getattr(source, "priorities", np.ones_like(source.rewards))


@kernel
def _resample(
    priorities: np.ndarray, candidates: np.ndarray, count: int, offset: float
) -> tuple[np.ndarray, np.ndarray]:
    """`count` evenly spaced marks on the candidates' priorities laid end to end, and their importance weights."""
    own = priorities[candidates]
    totals = np.cumsum(own.astype(np.float64))
    chosen = np.minimum(np.searchsorted(totals, (np.arange(count) + offset) * (totals[-1] / count)), len(own) - 1)
    weights = own[chosen] ** np.float32(-_CORRECTION_EXPONENT)
    return candidates[chosen], weights / np.float32(weights.mean())


@kernel
def _look_ahead(
    rows: np.ndarray,
    envs: np.ndarray,
    rewards: np.ndarray,
    dones: np.ndarray,
    timeouts: np.ndarray,
    newest: int,
    n_steps: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each start: the last row of its return, the rewards on the way, their count, and whether the game ended."""
    last, lengths = rows.copy(), np.empty((len(rows), 1), np.int64)
    earned, ends = np.zeros((len(rows), n_steps), np.float32), np.empty((len(rows), 1), np.float32)
    for index, env in enumerate(envs):
        for step in range(n_steps):
            last[index] = row = (rows[index] + step) % len(rewards)
            earned[index, step], lengths[index, 0] = rewards[row, env], step + 1
            if dones[row, env] or row == newest:
                break
        ends[index, 0] = dones[row, env] * (1 - timeouts[row, env])
    return last, earned, lengths, ends
