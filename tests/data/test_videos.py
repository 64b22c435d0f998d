"""A video gives the frames that a player shows."""

import struct

import av
import numpy as np
import pytest
from toy_game import recording

from ocperception.data.sources.kinds import open_footage
from ocperception.data.sources.video import Video
from ocperception.motion.sources import choose_source

FRAMES = recording(600)


def write(path, frames=FRAMES[:64], codec="libx264", pixels="yuv420p", **colors):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 30, {"preset": "12"} if codec == "libsvtav1" else {})
        stream.height, stream.width, stream.pix_fmt = *frames.shape[1:3], pixels
        if colors:
            stream.codec_context.colorspace, stream.codec_context.color_range = 1, colors["dst_color_range"]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame).reformat(format=pixels, **colors)))
        container.mux(stream.encode())
    return path


def read(path):
    video = Video(path, 1000)
    return np.array([video[index] for index in range(len(video))])


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.mp4", "libsvtav1"), ("a.webm", "libvpx-vp9")])
def test_each_codec_gives_rgb_frames_in_order(tmp_path, name, codec):
    frames = read(write(tmp_path / name, codec=codec))
    drawn = (FRAMES[:64] != FRAMES[0, 30, 0]).any(axis=3)
    assert frames.shape == FRAMES[:64].shape and np.abs(frames - FRAMES[:64].astype(int))[drawn].mean() < 30
    assert (choose_source(frames[::2]), choose_source(FRAMES[:64:2])) == ("median", "scenery")


@pytest.mark.parametrize("color_range", [1, 2], ids=["limited", "full"])
def test_colours_follow_the_videos_own_matrix_and_range(tmp_path, color_range):
    green = np.full((2, 64, 64, 3), (20, 200, 40), np.uint8)
    frames = read(write(tmp_path / "a.mp4", green, dst_colorspace="ITU709", dst_color_range=color_range))
    np.testing.assert_allclose(frames, green, atol=3)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), lambda frames: np.rot90(frames, -1, (1, 2))),  # A phone held upright.
        ((0, -1, 1, 0), lambda frames: np.rot90(frames, 1, (1, 2))),
        ((-1, 0, 0, -1), lambda frames: frames[:, ::-1, ::-1]),
        ((-1, 0, 0, 1), lambda frames: frames[:, :, ::-1]),
    ],
)
def test_a_video_is_turned_as_its_metadata_says(tmp_path, matrix, shown):
    stored = read(path := write(tmp_path / "a.mp4", FRAMES[:4]))
    content, (a, b, c, d) = bytearray(path.read_bytes()), (own << 16 for own in matrix)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(content)
    np.testing.assert_array_equal(read(path), shown(stored))


def test_reading_goes_on_after_damage(tmp_path):
    whole = read(path := write(tmp_path / "a.mp4", FRAMES))
    content = bytearray(path.read_bytes())
    with av.open(str(path)) as container:  # The loss of a key frame would cost all frames up to the next.
        hit = [packet for packet in container.demux(video=0) if not packet.is_keyframe][150]
        content[hit.pos : hit.pos + hit.size] = bytes(hit.size)
    path.write_bytes(content)
    frames = read(path)
    assert 590 <= len(frames) < 600
    np.testing.assert_array_equal(frames[-50:], whole[-50:])
    with pytest.warns(UserWarning, match=f"damaged .* {len(frames)} other frames"):
        open_footage(path).close()


@pytest.mark.parametrize("name", ["notes.mp4", "notes.txt"])
def test_what_is_no_video_is_refused(tmp_path, name):
    (tmp_path / name).write_text("no video\n" * 3000)
    with pytest.raises(ValueError, match="not a video"):
        open_footage(tmp_path / name)
