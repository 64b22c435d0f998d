"""Large frames reach the network as every n-th pixel, which keeps flat colours flat."""

from dataclasses import dataclass

import numpy as np

from ocperception.core.checks import check_int
from ocperception.core.schema import MAX_FRAME_SIDE, frame_scale

MIN_NETWORK_SIDE = 16
MAX_NETWORK_SIDE = 1024


def _factors(frame_size: tuple[int, int]) -> tuple[int, int]:
    return -(-max(frame_size) // MAX_NETWORK_SIDE), min(frame_size) // MIN_NETWORK_SIDE


@dataclass(frozen=True)
class Shrink:
    frame_size: tuple[int, int]
    """The height and width of the full frames."""
    factor: int = 1

    def __post_init__(self) -> None:
        height, width = (check_int("a frame side", side, MIN_NETWORK_SIDE, MAX_FRAME_SIDE) for side in self.frame_size)
        least, most = _factors((height, width))
        if least > most:
            raise ValueError(
                f"{height}x{width} frames are too narrow: shrunk until the long side is at most {MAX_NETWORK_SIDE:,} "
                f"pixels, the short side is under {MIN_NETWORK_SIDE}. Crop the long side, or pad the short one."
            )
        check_int(f"shrink, for {height}x{width} frames,", self.factor, least, most)
        self.__dict__.update(frame_size=(height, width))

    @classmethod
    def choose(cls, frame_size: tuple[int, int], factor: int | None) -> "Shrink":
        """By default to about an Atari frame, for which the network and the training time are sized.

        >>> Shrink.choose((400, 600), None).size
        (200, 300)
        """
        least, most = _factors(frame_size)
        usual = max(least, min(frame_scale(frame_size), most))
        return cls(frame_size, usual if factor is None else factor)

    @property
    def size(self) -> tuple[int, int]:
        return self.frame_size[0] // self.factor, self.frame_size[1] // self.factor

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        """(..., H, W, 3)"""
        if self.factor == 1:
            return frames
        rows, columns = (slice(self.factor // 2, side * self.factor, self.factor) for side in self.size)
        return frames[..., rows, columns, :]
