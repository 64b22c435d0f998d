"""What follows an action in the next steps. Learning it too shapes the network long before the returns do."""

import numpy as np

from ocperception.agents.set_q.adamw import AdamW
from ocperception.agents.set_q.layout import DX
from ocperception.agents.set_q.replay import ENDS, GOES_ON, Replay
from ocperception.agents.set_q.sparse import UNITS
from ocperception.kernels.compiling import kernel

REWARD, DEATH, SIDEWAYS, DOWNWARDS = _COLUMNS = range(4)
_REWARD_FADES, _DEATH_FADES = 0.81, 0.95
"""For each step that it lies ahead. A game takes a while to count a life as lost."""
_AHEAD, _MOTION_STEPS = 30, 2
_HUBER = 2.0


class Forecast:
    """A linear head on the last layer, which only training has. `mixing` is that of the network's own head."""

    def __init__(self, mixing: np.ndarray, weight: float, weight_decay: float) -> None:
        self._mixing, self._weight = mixing, weight
        self.flat, gradients = np.zeros((2, UNITS * len(_COLUMNS) * len(mixing)), np.float32)
        self._weights, self._gradients = self.flat.reshape(UNITS, -1), gradients.reshape(UNITS, -1)
        self.optimizer = AdamW(self.flat, gradients, weight_decay)

    def fit(self, hidden: np.ndarray, actions: np.ndarray, wanted: np.ndarray, rate: float) -> np.ndarray:
        """One step. Returns the slopes of its loss in `hidden`."""
        parts, count = self._mixing.T[actions], len(hidden)
        found = np.einsum("bcp,bp->bc", (hidden @ self._weights).reshape(count, len(_COLUMNS), -1), parts)
        errors = (found - wanted).clip(-_HUBER, _HUBER) * np.float32(self._weight / count)
        errors = (errors[:, :, None] * parts[:, None]).reshape(count, -1)
        np.matmul(hidden.T, errors, out=self._gradients)
        slopes = errors @ self._weights.T
        self.optimizer.step(rate)
        return slopes


def what_followed(replay: Replay, rows: np.ndarray) -> np.ndarray:
    """(rows, 4): the rewards and the death that came soon, and the player's motion."""
    return _follow(rows, replay.summaries, replay.rewards, replay.outcomes, replay.size)


@kernel
def _follow(
    rows: np.ndarray, summaries: np.ndarray, rewards: np.ndarray, outcomes: np.ndarray, size: int
) -> np.ndarray:
    followed = np.zeros((len(rows), DOWNWARDS + 1), np.float32)
    for index, first in enumerate(rows):
        of_reward, of_death = 1.0, 2.0
        for row in range(first, min(first + _AHEAD, size - 1)):
            followed[index, REWARD] += of_reward * np.sign(rewards[row])
            if outcomes[row] != GOES_ON:
                followed[index, DEATH] = of_death * (outcomes[row] == ENDS)
                break
            for axis in range(2 if row < first + _MOTION_STEPS else 0):
                pixels = summaries[row + 1, DX + axis]
                followed[index, SIDEWAYS + axis] += 0.7 * pixels / (2 + abs(pixels))
            of_reward, of_death = of_reward * _REWARD_FADES, of_death * _DEATH_FADES
    return followed
