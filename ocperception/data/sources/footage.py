"""What a data set is made from: play or a recording."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from ocperception.data.labels import FrameLabels

Sample = tuple[np.ndarray, list[FrameLabels]]
"""A stack, and the labels of its frames if there are any."""


class Footage(Protocol):
    """A supply of stacks."""

    name: str
    frame_size: tuple[int, int]
    play: str
    """How the frames came about, in words."""
    random_action: int
    """The one that was held throughout the latest stack, or `NO_ACTION`."""

    @property
    def labelled(self) -> bool:
        """Whether all stacks so far had labels."""

    def samples(self, split: str, count: int, seed: int, record: dict[str, Any]) -> Iterator[Sample]:
        """Up to `count` stacks that no other split has. `record` receives what identifies them, for the manifest."""

    def close(self) -> None: ...
