"""The stacks that a detector learns from, cut out of the steps that were played anyway."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ocperception.agents.learning.history import Entry, History
from ocperception.data.dataset import NO_ACTION, STACK
from ocperception.data.sources.footage import Sample

_LATER_STACKS = 2000
"""From the agent's play. All those of the random play come on top, since only they show what the actions move."""
_TEST_SHARE, _MIN_TEST_STACKS = 0.05, 8


def steps_a_stack(frames_a_step: int) -> int:
    """Random play holds its action for so long, so that a stack shows the action's effect."""
    return STACK - (frames_a_step > 1)


class PlayedFootage:
    """`Footage` of `histories`, of which the first is random play. The test split is the end of the last."""

    labelled = False

    def __init__(self, name: str, histories: Sequence[History], seed: int) -> None:
        count, *self.frame_size, _ = histories[0].shape
        self.name, self.random_action, self._period = name, NO_ACTION, steps_a_stack(count)
        self.play = "random" if len(histories) == 1 else "random, and the learning agent's"
        self._rng = np.random.default_rng([seed, 2])
        chosen = [self._ends_of_stacks(histories[0].entries())]
        chosen += [self._varied(own.entries(), _LATER_STACKS // len(histories[1:])) for own in histories[1:]]
        total = sum(map(len, chosen))
        held_back = min(max(round(_TEST_SHARE * total), _MIN_TEST_STACKS), total // 2)
        self.sizes = {"train": total - held_back, "test": held_back}
        self._stacks = self._cut(histories, chosen)

    def samples(self, split: str, count: int, seed: int, record: dict[str, Any]) -> Iterator[Sample]:
        return ((next(self._stacks), []) for _ in range(count))

    def close(self) -> None:
        """It holds nothing open."""

    def _ends_of_stacks(self, entries: Sequence[Entry]) -> np.ndarray:
        return np.flatnonzero([own.number and (own.is_last or not own.number % self._period) for own in entries])

    def _varied(self, entries: Sequence[Entry], count: int) -> np.ndarray:
        """New things come with scores that few episodes reach, so those are likelier."""
        ends, earned = self._ends_of_stacks(entries), np.cumsum([own.reward for own in entries])
        if len(ends) <= count:
            return ends
        scores = earned[ends] - earned[ends - [entries[end].number for end in ends]]
        _, levels, visits = np.unique(scores, return_inverse=True, return_counts=True)
        weights = visits[levels] ** -0.5
        return self._rng.choice(ends, count, replace=False, p=weights / weights.sum())

    def _cut(self, histories: Sequence[History], chosen: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        recent = deque[np.ndarray](maxlen=2 * STACK)
        for history, ends in zip(histories, map(set, chosen), strict=True):
            for index, (entry, frames) in enumerate(history):
                recent.extend(frames if entry.number else [frames[-1]] * 2 * STACK)
                if index in ends:
                    # The agent's own actions follow the objects, so anything would seem to be steered.
                    self.random_action = entry.action if history is histories[0] else NO_ACTION
                    start = STACK - self._rng.integers(len(frames))  # Or stacks would lock on to an animation.
                    yield np.stack(list(recent)[start : start + STACK])
