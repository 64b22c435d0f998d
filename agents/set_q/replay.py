"""All steps so far, and the returns that are learned from them."""

import numpy as np
import torch

from ocperception.kernels.compiling import kernel

GOES_ON, ENDS, BREAKS_OFF = range(3)
"""After a row: the next one follows; nothing more is earned in this life; the row only lends its value."""
_MAX_REWARD = 3.0


class Replay:
    """Row t holds what was seen, the action that was then taken, and its outcome."""

    def __init__(self, capacity: int, summary_size: int) -> None:
        self.summaries = np.zeros((capacity, summary_size), np.float32)
        self.actions, self.outcomes = np.zeros((2, capacity), np.int64)
        self.rewards = np.zeros(capacity, np.float32)
        self.size = self.rewarded = 0

    def add(self, summary: np.ndarray, action: int, reward: float, outcome: int) -> None:
        at = self.size
        self.summaries[at], self.actions[at], self.rewards[at], self.outcomes[at] = summary, action, reward, outcome
        self.size, self.rewarded = at + 1, self.rewarded + bool(reward)

    def break_off(self) -> None:
        """The next row will not follow from the last."""
        if self.size and self.outcomes[self.size - 1] == GOES_ON:
            self.outcomes[self.size - 1] = BREAKS_OFF

    def runs(self, count: int, length: int, rng: np.random.Generator) -> np.ndarray:
        """(count, length) consecutive rows. Later ones are likelier, as earlier ones have had more turns."""
        starts = np.sqrt(rng.random(count)) * (self.size - length + 1)
        return starts.astype(int)[:, None] + np.arange(length)

    def scaled_rewards(self, rows: np.ndarray) -> np.ndarray:
        """Square roots, in units of the game's usual reward: scales differ a thousandfold, but order matters."""
        earned = self.rewards[: self.size]
        sizes = np.abs(earned[earned != 0])
        usual = np.median(sizes) if len(sizes) else 1
        return np.sign(self.rewards[rows]) * np.minimum(np.sqrt(np.abs(self.rewards[rows]) / usual), _MAX_REWARD)

    def state_dict(self) -> dict[str, torch.Tensor]:
        names = ("summaries", "actions", "rewards", "outcomes")
        return {name: torch.from_numpy(getattr(self, name)[: self.size]) for name in names}

    def load_state_dict(self, state: dict[str, torch.Tensor]) -> None:
        for name, column in state.items():
            self.size = len(column)
            getattr(self, name)[: self.size] = column.numpy()
        self.rewarded = int(np.count_nonzero(self.rewards[: self.size]))


@kernel
def lambda_returns(
    rewards: np.ndarray, outcomes: np.ndarray, best: np.ndarray, taken: np.ndarray, discount: float, trace: float
) -> np.ndarray:
    """Peng's Q(lambda) for all but the last step of each run. All arrays are (runs, length).

    `best` is the highest action value at each step, and `taken` that of the action taken.
    """
    runs, length = rewards.shape
    returns = np.empty((runs, length - 1), np.float32)
    for run in range(runs):
        later = best[run, -1]
        for step in range(length - 2, -1, -1):
            if outcomes[run, step] == BREAKS_OFF:
                later = taken[run, step]
            else:
                ahead = (1 - trace) * best[run, step + 1] + trace * later
                later = rewards[run, step] + (outcomes[run, step] == GOES_ON) * discount * ahead
            returns[run, step] = later
    return returns
