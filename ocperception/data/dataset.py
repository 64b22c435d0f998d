"""The frames of an Atari-OCTA data set: stacks of consecutive frames, each compressed by itself."""

import io
import os
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ocperception.core.checks import check_choice, check_int
from ocperception.core.shrink import MAX_NETWORK_SIDE, Shrink
from ocperception.formats.files import FormatError, blame, read_manifest, write_atomically
from ocperception.formats.fingerprints import file_fingerprint
from ocperception.formats.paths import user_path
from ocperception.formats.upgrades.dataset import upgrade_dataset

FORMAT_VERSION = 1
STACK = 4
SPLITS = ("train", "validation", "test")
MANIFEST = "dataset.json"
NO_ACTION = -1


def write_stacks(folder: Path, split: str, stacks: Iterable[np.ndarray]) -> int:
    """Write one split's stacks, and return their number. They count as stored only once the manifest is written."""
    offsets = [0]
    with (folder / f"{split}.frames").open("wb") as file:
        for stack in stacks:
            changes = stack.copy()
            changes[1:] ^= stack[:-1]  # Mostly zeros, which compress well.
            offsets.append(offsets[-1] + file.write(zlib.compress(changes.data, 1)))
        file.flush()
        os.fsync(file.fileno())
    _write_numbers(folder / f"{split}.index.npy", offsets)
    return len(offsets) - 1


def write_actions(folder: Path, split: str, actions: list[int]) -> None:
    """Store what `Stacks.random_actions` gives."""
    _write_numbers(folder / f"{split}.actions.npy", actions)


def _write_numbers(path: Path, numbers: list[int]) -> None:
    content = io.BytesIO()
    np.save(content, np.array(numbers, np.int64))
    write_atomically(path, content.getvalue())


class Stacks:
    """One split of a data set. `stacks[i]` reads one uint8 RGB array (4, H, W, 3) from disk. It has no labels.

    Args:
        folder: As `collect_dataset` or `ocperception collect` wrote it.
        split: `"train"`, `"validation"` or `"test"`.

    Example:
        >>> import tempfile
        >>> from ocperception.data import Stacks, collect_dataset
        >>> folder = tempfile.TemporaryDirectory()
        >>> collect_dataset("Pong", folder.name, {"test": 3}, search_steps=0, progress=False)
        >>> stacks = Stacks(folder.name, "test")
        >>> stacks.game, len(stacks), stacks[0].shape
        ('Pong', 3, (4, 210, 160, 3))
        >>> folder.cleanup()
    """

    def __init__(self, folder: str | os.PathLike[str], split: str) -> None:
        check_choice("split", split, SPLITS)
        self.folder, self.split = user_path(folder), split
        path = self.folder / MANIFEST
        if not path.is_file():
            raise FileNotFoundError(
                f"{path} is missing. Make a data set with: ocperception collect GAME --out {folder}"
            )
        with blame(path):
            self.manifest = upgrade_dataset(read_manifest(path, FORMAT_VERSION))
            self.game: str = self.manifest["game"]
            height, width = (
                check_int("a frame side", side, 1, MAX_NETWORK_SIDE) for side in self.manifest["frame_size"]
            )
            self.shrink = Shrink(**self.manifest["shrink"])
            count = self.manifest["splits"][split]["stacks"]
        self.frame_size = height, width
        self._path = self.folder / f"{split}.frames"
        with blame(index := self.folder / f"{split}.index.npy"), index.open("rb") as file:
            self._offsets = np.lib.format.read_array(file)
        if len(self._offsets) != count + 1 or self._offsets[-1] != self._path.stat().st_size:
            raise FormatError(f"{self._path} is cut off or does not match its index. Collect the data set again.")

    @property
    def fingerprint(self) -> str:
        """Equal for splits with the same frames, wherever they lie."""
        return file_fingerprint(self._path)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        index = range(len(self))[index]
        with self._path.open("rb") as file:
            file.seek(self._offsets[index])
            packed = file.read(self._offsets[index + 1] - self._offsets[index])
        shape = (STACK, *self.frame_size, 3)
        try:
            raw = zlib.decompressobj().decompress(packed, int(np.prod(shape)) + 1)
            stack = np.frombuffer(raw, np.uint8).reshape(shape).copy()
        except (zlib.error, ValueError) as error:
            raise FormatError(
                f"Stack {index} of {self._path} is damaged ({error}). Collect the data set again."
            ) from error
        for time in range(1, STACK):
            stack[time] ^= stack[time - 1]
        return stack

    def random_actions(self) -> np.ndarray:
        """For each stack, the random action that was held throughout it; -1 if there was none, or it is unknown."""
        if not (path := self.folder / f"{self.split}.actions.npy").exists():
            return np.full(len(self), NO_ACTION)
        with blame(path), path.open("rb") as file:
            actions = np.lib.format.read_array(file)
            if actions.shape != (len(self),) or actions.dtype != np.int64:
                raise ValueError(f"expected an action for each of {len(self)} stacks")
        return actions

    def sample_frames(self, count: int) -> np.ndarray:
        """Up to `count` frames, spread evenly over the split, one a stack."""
        indices = np.unique(np.linspace(0, len(self) - 1, count).astype(int))
        return np.stack([self[index][turn % STACK].copy() for turn, index in enumerate(indices)])
