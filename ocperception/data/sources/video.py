"""A video's frames, as a player shows them."""

import itertools
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from ocperception.core.schema import MAX_FRAME_SIDE


class Video:
    """Decoded from front to back, since seeking is inexact in many formats. Counting stops soon after `max_frames`."""

    def __init__(self, path: Path, max_frames: int) -> None:
        self._path, self.paths = path, [path]
        self.damaged_packets = 0
        """Those that the decoder passed over."""
        with self._open() as container:
            self._count = container.streams.best("video").frames  # type: ignore[union-attr]
        if self._count <= max_frames:  # Headers often give a wrong count, or none.
            with closing(self._decode()) as frames:
                self._count = sum(1 for _ in itertools.islice(frames, max_frames + 1))
        self._frames, self._next = self._decode(), 0

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> np.ndarray:
        if index < self._next:
            self.close()
            self._frames, self._next = self._decode(), 0
        frame = next(itertools.islice(self._frames, index - self._next, None), None)
        if frame is None:
            raise ValueError(f"{self._path} has changed, and now ends before frame {index}. Let its recording finish.")
        self._next = index + 1
        return _upright(frame)

    def close(self) -> None:
        self._frames.close()

    def _open(self) -> InputContainer:
        refusal = f"{self._path} is not a video that FFmpeg can read"
        try:
            container = av.open(str(self._path.resolve()), metadata_errors="replace")
        except av.FFmpegError as error:
            raise ValueError(f"{refusal} ({error.strerror}). Record it again, or name a folder of images.") from error
        stream = container.streams.best("video")
        if stream is None or container.format.name == "tty":  # FFmpeg would draw a text file.
            refusal += ": it holds no pictures."
        elif stream.codec_context is None:
            refusal += ": its codec is unknown. Convert it to H.264, or to a folder of images."
        elif max(stream.width, stream.height) > MAX_FRAME_SIDE:  # type: ignore[attr-defined]
            refusal = f"{self._path} has a side of over {MAX_FRAME_SIDE:,} pixels. Scale it down."
        else:
            return container
        container.close()
        raise ValueError(refusal)

    def _decode(self) -> Generator[av.VideoFrame]:
        count = damaged = 0
        with self._open() as container:
            stream = container.streams.best("video")
            try:
                for packet in container.demux(stream):
                    try:
                        frames = packet.decode()
                    except av.FFmpegError:  # As a player does, go on with the next.
                        damaged += 1
                        continue
                    count += len(frames)
                    yield from frames  # type: ignore[misc]
            except av.FFmpegError as error:
                raise ValueError(
                    f"{self._path} cannot be read after frame {count:,} ({error.strerror}). Cut it there."
                ) from error
            if not count:
                codec = stream.codec_context.name  # type: ignore[union-attr]
                raise ValueError(f"No frame of {self._path} can be decoded as {codec}. Convert it to H.264.")
        self.damaged_packets = damaged


def _upright(frame: av.VideoFrame) -> np.ndarray:
    """Turned and mirrored by the display matrix, which takes a stored (x, y) to (ax + cy, bx + dy)."""
    pixels = frame.to_ndarray(format="rgb24")
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:  # type: ignore[call-overload]
        return pixels
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5]
    pixels, across, down = (pixels.swapaxes(0, 1), c, b) if abs(b) > abs(a) else (pixels, a, d)
    return pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
