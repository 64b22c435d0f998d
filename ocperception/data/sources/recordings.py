"""Footage from the user's own frames: an array, a folder of images or a video."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ocperception.core.schema import MAX_FRAME_SIDE
from ocperception.data.dataset import NO_ACTION, STACK
from ocperception.data.sources.footage import Sample
from ocperception.data.sources.frame_order import in_time_order
from ocperception.data.sources.images import open_image, read_rgb
from ocperception.data.sources.video import Video
from ocperception.envs.atari.inspection import warn_once
from ocperception.formats.files import checksum
from ocperception.formats.fingerprints import array_fingerprint, file_fingerprint

MIN_FRAMES = 64
MAX_FRAMES = 1_000_000
_PARTS = {"train": (0.0, 0.85), "validation": (0.85, 0.9), "test": (0.9, 1.0)}
"""Each split has its own stretch, since neighbouring frames are nearly the same."""
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff", ".ppm")


class _Frames(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> np.ndarray: ...


class Recording:
    """`Footage` from a video, a folder of images, or a uint8 array (N, H, W, 3) or its `.npy` file."""

    labelled = False
    random_action = NO_ACTION
    play = "recorded"

    def __init__(self, source: Path | np.ndarray) -> None:
        self.name = "recording" if isinstance(source, np.ndarray) else f"recording {source.resolve().name}"
        self._frames = _open(source)
        _check_count(self.name, len(self._frames))
        height, width, _ = self._frames[0].shape
        self.frame_size = height, width

    @property
    def full_fingerprint(self) -> str:
        """Of every frame."""
        if isinstance(self._frames, _Images | Video):
            return file_fingerprint(*self._frames.paths)
        return array_fingerprint(self._frames[index] for index in range(len(self._frames)))

    @property
    def fingerprint(self) -> str:
        """Of a few frames. Stored runs know their recording by it."""
        early = b"".join(self._frame(index).tobytes() for index in range(0, MIN_FRAMES, 8))
        return (
            f"{len(self._frames)} frames, checksum {checksum(early + self._frame(len(self._frames) - 1).tobytes())[:8]}"
        )

    def close(self) -> None:
        if isinstance(self._frames, Video):
            self._frames.close()

    def samples(self, split: str, count: int, seed: int, record: dict[str, Any]) -> Iterator[Sample]:
        first, end = record["frames"] = [int(share * len(self._frames)) for share in _PARTS[split]]
        window: dict[int, np.ndarray] = {}
        for start in np.linspace(first, end - STACK, max(0, min(count, end - first - STACK + 1))).astype(int).tolist():
            window = {at: window[at] if at in window else self._frame(at) for at in range(start, start + STACK)}
            yield np.stack(list(window.values())), []

    def _frame(self, index: int) -> np.ndarray:
        frame = self._frames[index]
        if frame.shape[:2] != self.frame_size:
            raise _mixed_sizes(f"Frame {index}", frame.shape[:2], "the first", self.frame_size)
        return frame


def holds_images(folder: Path) -> bool:
    """Whether a path is a folder with enough images to be a recording."""
    return folder.is_dir() and sum(path.suffix.lower() in _IMAGE_SUFFIXES for path in folder.iterdir()) >= MIN_FRAMES


def _check_count(name: str, count: int) -> None:
    if count < MIN_FRAMES:
        raise ValueError(f"The {name} has {count} frames. Record at least {MIN_FRAMES}; a few thousand are better.")
    if count > MAX_FRAMES:
        raise ValueError(f"The {name} has more than {MAX_FRAMES:,} frames. Use a part of it.")


def _mixed_sizes(name: str, size: Sequence[int], other: str, expected: Sequence[int]) -> ValueError:
    return ValueError(
        f"{name} is {size[0]}x{size[1]} pixels, but {other} is {expected[0]}x{expected[1]}. All frames need one size: "
        "remove or resize the odd ones."
    )


def _open(source: Path | np.ndarray) -> _Frames:
    if isinstance(source, np.ndarray):
        return _checked_array(source)
    if source.is_dir():
        return _Images(source)
    if source.suffix.lower() == ".npy":
        try:
            array = np.lib.format.open_memmap(source, mode="r")
        except (ValueError, EOFError) as error:
            cause = "it is an archive, such as an .npz" if zipfile.is_zipfile(source) else error
            raise ValueError(f"{source} is not one array of frames ({cause}). Write it with numpy.save.") from error
        return _checked_array(array)
    if source.suffix.lower() in (".npz", *_IMAGE_SUFFIXES):
        raise ValueError(f"{source} is no recording. Name a video, a folder of images, or a .npy array of frames.")
    video = Video(source, MAX_FRAMES)
    if video.damaged_packets:
        warn_once([f"{source} is damaged in {video.damaged_packets} places. Its {len(video):,} other frames are used."])
    return video


def _checked_array(frames: np.ndarray) -> np.ndarray:
    if frames.dtype != np.uint8 or frames.shape[3:] != (3,):
        raise ValueError(
            f"Expected uint8 RGB frames of shape (N, H, W, 3), with values from 0 to 255; got {frames.dtype} of shape "
            f"{frames.shape}. Convert the array first."
        )
    return frames


class _Images:
    def __init__(self, folder: Path) -> None:
        paths = [path for path in folder.iterdir() if path.suffix.lower() in _IMAGE_SUFFIXES and path.name[0] != "."]
        _check_count(f"folder {folder} (images: {', '.join(_IMAGE_SUFFIXES)})", len(paths))
        self.paths = in_time_order(paths)
        expected = self._size(self.paths[0])
        for path in self.paths:
            if (size := self._size(path)) != expected:
                raise _mixed_sizes(str(path), size, self.paths[0].name, expected)

    @staticmethod
    def _size(path: Path) -> tuple[int, int]:
        """From the header alone."""
        with open_image(path) as image:
            if max(image.size) > MAX_FRAME_SIDE:
                raise ValueError(f"it has a side of over {MAX_FRAME_SIDE:,} pixels. Scale the images down.")
            if getattr(image, "is_animated", False) and image.format != "MPO":  # A camera's JPEG with its preview.
                raise ValueError("it holds several pictures. Save each frame as a file of its own.")
            return image.height, image.width

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> np.ndarray:
        return np.asarray(read_rgb(self.paths[index]))
