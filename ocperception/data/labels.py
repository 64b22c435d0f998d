"""The RAM labels of a data set. They lie in their own folder, which detector training never opens."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ocperception.core.detections import Detections
from ocperception.data.dataset import STACK, Stacks
from ocperception.formats.files import FormatError, blame, write_atomically
from ocperception.formats.upgrades.dataset import stored_levels
from ocperception.games import find_game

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
        """Append the next frame."""
        rows = np.empty(len(frame.objects), _ROW)
        rows["box"], rows["relevant"], rows["drawn"] = frame.objects.boxes, frame.relevant, frame.drawn
        rows["name"] = [self._names.setdefault(name, len(self._names)) for name in frame.objects.labels.tolist()]
        self._rows += rows.tobytes()
        self._offsets.append(self._offsets[-1] + len(rows))
        self._levels.append(frame.level)

    def write(self, folder: Path, split: str) -> None:
        """Store all that was added."""
        archive = io.BytesIO()
        names = np.array(list(self._names), str)
        rows, levels = np.frombuffer(self._rows, _ROW), np.array(self._levels, np.int32)
        np.savez_compressed(archive, offsets=self._offsets, names=names, rows=rows, levels=levels)
        write_atomically(folder / "labels" / f"{split}.npz", archive.getvalue())


def has_labels(stacks: Stacks) -> bool:
    """Whether a data set was collected with labels."""
    return (stacks.folder / "labels").is_dir()


class Labels:
    """`labels[stack, time]` gives the `FrameLabels` of one frame of `stacks`.

    An unchecked game's labels are stored as OCAtari gives them. They are repaired, and sought in the frame, when read.

    Args:
        stacks: A split of a data set that was collected with labels.
        repaired: False gives OCAtari's objects as they are.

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

    def __init__(self, stacks: Stacks, *, repaired: bool = True) -> None:
        path = stacks.folder / "labels" / f"{stacks.split}.npz"
        if not path.is_file():
            raise FileNotFoundError(
                f"{path} is missing. Scoring needs labels: collect an ALE game whose RAM objects can be read."
            )
        try:
            with blame(path), np.load(path) as archive:
                self._offsets, self._names, self._rows = archive["offsets"], archive["names"], archive["rows"]
                self._levels = stored_levels(archive)
        except zipfile.BadZipFile as error:
            raise FormatError(f"{path} is cut off or altered. Collect the data set again.") from error
        if len(self._offsets) != STACK * len(stacks) + 1:
            raise FormatError(f"{path} labels {len(self._offsets) - 1} frames, but the split has {STACK * len(stacks)}")
        game = find_game(stacks.game)
        self._stacks, self._game = stacks, game if repaired else game.unrepaired()
        self._last_read: tuple[int, np.ndarray] | None = None

    def __getitem__(self, position: tuple[int, int]) -> FrameLabels:
        return self.read(*position)

    def read(self, index: int, time: int, stack: np.ndarray | None = None) -> FrameLabels:
        """The same as `labels[index, time]`. Passing `stacks[index]` as `stack` spares reading it again."""
        frame = self._frame(index, time)
        rows = self._rows[self._offsets[frame] : self._offsets[frame + 1]]
        objects, level = Detections(rows["box"], self._names[rows["name"]]), self.level(index, time)
        if self._game.checked:
            return FrameLabels(objects, rows["relevant"], rows["drawn"], level)
        objects = self._repair(objects)  # An unchecked game's HUD is not read, so all are relevant.
        picture = (self._stack(index) if stack is None else stack)[time]
        return FrameLabels(objects, np.ones(len(objects), bool), self._game.drawn(picture, objects), level)

    def level(self, index: int, time: int) -> int:
        """A frame's level alone, which is quicker to read."""
        return int(self._levels[self._frame(index, time)])

    def _frame(self, index: int, time: int) -> int:
        return range(len(self._stacks))[index] * STACK + range(STACK)[time]

    def _repair(self, objects: Detections) -> Detections:
        corners = zip(objects.labels.tolist(), objects.boxes.astype(int).tolist(), strict=True)
        stored = [(name, x0, y0, x1 - x0, y1 - y0) for name, (x0, y0, x1, y1) in corners]
        repaired = self._game.repair(stored, self._stacks.frame_size)
        if repaired == stored:
            return objects
        return Detections([(x, y, x + w, y + h) for _, x, y, w, h in repaired], [thing[0] for thing in repaired])

    def _stack(self, index: int) -> np.ndarray:
        if self._last_read is None or self._last_read[0] != index:
            self._last_read = index, self._stacks[index]
        return self._last_read[1]
