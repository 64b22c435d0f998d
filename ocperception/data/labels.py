"""The RAM labels of a data set. They lie in their own folder, which detector training never opens."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ocperception.core.detections import Detections
from ocperception.core.files import FormatError, blame, write_atomically
from ocperception.data.dataset import STACK, Stacks

_ROW = np.dtype([("box", "<i2", 4), ("name", "u1"), ("relevant", "?"), ("drawn", "?")])


@dataclass(frozen=True)
class FrameLabels:
    """What RAM says about one frame.

    Args:
        objects: All of them, with the HUD's where it was read.
        relevant: For each object; False for the HUD.
        drawn: For each object; False if it is in RAM but not in this frame's picture.
        level: As the game's `Levels` count them; 0 if it was not recorded.
    """

    objects: Detections
    relevant: np.ndarray
    drawn: np.ndarray
    level: int = 0

    @property
    def visible(self) -> Detections:
        """What a detector should find."""
        return self.objects[self.relevant & self.drawn]


class LabelWriter:
    """Gathers a split's labels compactly, since a frame may have hundreds."""

    def __init__(self) -> None:
        self._names: dict[str, int] = {}
        self._rows = bytearray()
        self._offsets = [0]
        self._levels: list[int] = []

    def add(self, frame: FrameLabels) -> None:
        """Append the next frame.

        Args:
            frame: Its labels.
        """
        rows = np.empty(len(frame.objects), _ROW)
        rows["box"], rows["relevant"], rows["drawn"] = frame.objects.boxes, frame.relevant, frame.drawn
        rows["name"] = [self._names.setdefault(name, len(self._names)) for name in frame.objects.labels.tolist()]
        self._rows += rows.tobytes()
        self._offsets.append(self._offsets[-1] + len(rows))
        self._levels.append(frame.level)

    def write(self, folder: Path, split: str) -> None:
        """Store all that was added.

        Args:
            folder: The data set's.
            split: `"train"`, `"validation"` or `"test"`.
        """
        archive = io.BytesIO()
        names = np.array(list(self._names), str)
        rows, levels = np.frombuffer(self._rows, _ROW), np.array(self._levels, np.int32)
        np.savez_compressed(archive, offsets=self._offsets, names=names, rows=rows, levels=levels)
        write_atomically(folder / "labels" / f"{split}.npz", archive.getvalue())


def has_labels(stacks: Stacks) -> bool:
    """Whether a data set was collected with labels.

    Args:
        stacks: Any of its splits.
    """
    return (stacks.folder / "labels").is_dir()


class Labels:
    """`labels[stack, time]` gives the `FrameLabels` of one frame of `stacks`.

    Args:
        stacks: A split of a data set that was collected with labels.

    Example:
        >>> import tempfile
        >>> from ocperception.data import Labels, Stacks, collect_dataset
        >>> folder = tempfile.TemporaryDirectory()
        >>> collect_dataset("Pong", folder.name, {"test": 3}, search_steps=0, progress=False)
        >>> labels = Labels(Stacks(folder.name, "test"))
        >>> "Player" in labels[2, 3].visible.labels
        True
        >>> folder.cleanup()
    """

    def __init__(self, stacks: Stacks) -> None:
        path = stacks.folder / "labels" / f"{stacks.split}.npz"
        if not path.is_file():
            raise FileNotFoundError(
                f"{path} is missing. Scoring needs labels: collect an ALE game whose RAM objects can be read."
            )
        try:
            with blame(path), np.load(path) as archive:
                self._offsets, self._names, self._rows = archive["offsets"], archive["names"], archive["rows"]
                self._levels = archive.get("levels", np.zeros(len(self._offsets) - 1, int))
        except zipfile.BadZipFile as error:
            raise FormatError(f"{path} is cut off or altered. Collect the data set again.") from error
        if len(self._offsets) != STACK * len(stacks) + 1:
            raise FormatError(f"{path} labels {len(self._offsets) - 1} frames, but the split has {STACK * len(stacks)}")

    def __getitem__(self, position: tuple[int, int]) -> FrameLabels:
        stacks = range((len(self._offsets) - 1) // STACK)
        frame = stacks[position[0]] * STACK + range(STACK)[position[1]]
        rows = self._rows[self._offsets[frame] : self._offsets[frame + 1]]
        objects = Detections(rows["box"], self._names[rows["name"]])
        return FrameLabels(objects, rows["relevant"], rows["drawn"], int(self._levels[frame]))
