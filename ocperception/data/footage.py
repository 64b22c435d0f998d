"""What a data set is made from: play or a recording."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from ocperception.data.labels import FrameLabels

Sample = tuple[np.ndarray, list[FrameLabels]]
"""A stack, and the labels of its frames if there are any."""


class Footage(Protocol):
    name: str
    frame_size: tuple[int, int]
    play: str
    """How the frames came about, in words."""
    labelled: bool

    def samples(self, split: str, count: int, seed: int, record: dict[str, Any]) -> Iterator[Sample]:
        """Up to `count` stacks that no other split has. What identifies them goes into `record`."""

    def close(self) -> None: ...
