"""The RAM labels of a data set. They lie in their own folder, which detector training never opens."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.files import FormatError, blame, write_atomically
from ocperception.data.dataset import STACK, Stacks


@dataclass(frozen=True)
class FrameLabels:
    objects: Detections
    relevant: np.ndarray
    """False for the HUD."""
    drawn: np.ndarray
    """False for objects that are in RAM but not in this frame's picture."""

    @property
    def visible(self) -> Detections:
        """What a detector should find."""
        return self.objects[self.relevant & self.drawn]


def write_labels(folder: Path, split: str, frames: Sequence[FrameLabels]) -> None:
    objects = Detections.concatenate([frame.objects for frame in frames])
    archive = io.BytesIO()
    np.savez_compressed(
        archive,
        offsets=np.cumsum([0, *(len(frame.objects) for frame in frames)]),
        boxes=objects.boxes,
        names=objects.labels,
        relevant=np.concatenate([np.zeros(0, bool), *(frame.relevant for frame in frames)]),
        drawn=np.concatenate([np.zeros(0, bool), *(frame.drawn for frame in frames)]),
    )
    write_atomically(folder / "labels" / f"{split}.npz", archive.getvalue())


class Labels:
    """`labels[stack, time]` gives the `FrameLabels` of one frame of `stacks`."""

    def __init__(self, stacks: Stacks) -> None:
        path = stacks.folder / "labels" / f"{stacks.split}.npz"
        if not path.is_file():
            raise FileNotFoundError(
                f"{path} is missing. Naming and scoring objects needs labels: collect with the ram extra installed."
            )
        try:
            with blame(path), np.load(path) as archive:
                self._offsets, self._relevant, self._drawn = archive["offsets"], archive["relevant"], archive["drawn"]
                self._boxes, self._names = archive["boxes"], archive["names"]
        except zipfile.BadZipFile as error:
            raise FormatError(f"{path} is cut off or altered. Collect the data set again.") from error
        if len(self._offsets) != STACK * len(stacks) + 1:
            raise FormatError(f"{path} labels {len(self._offsets) - 1} frames, but the split has {STACK * len(stacks)}")

    def __getitem__(self, position: tuple[int, int]) -> FrameLabels:
        frame = position[0] * STACK + range(STACK)[position[1]]
        rows = slice(self._offsets[frame], self._offsets[frame + 1])
        return FrameLabels(Detections(self._boxes[rows], self._names[rows]), self._relevant[rows], self._drawn[rows])
