"""A folder of images gives the pictures as seen, in time order, or a refusal that names the cause."""

from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from toy_game import recording

from ocperception.agents.tasks.pictures import make_backgrounds
from ocperception.data.sources.frame_order import in_time_order
from ocperception.data.sources.images import read_rgb
from ocperception.data.sources.kinds import open_footage

GREY = np.arange(256, dtype=np.uint8).reshape(16, 16)


@pytest.mark.parametrize(
    "names",
    [
        [f"t{round(step * 0.05, 2)}" for step in range(64)],
        [f"t{round(step * 0.25, 2):g}" for step in range(41)] + ["t10.05"],
        [f"t{step * 0.05:.2f}" for step in range(300)],
        [f"shot {step}" for step in range(120)],
        [f"{episode}.{step}" for episode in (1, 2, 10) for step in range(120)],
        [f"{episode}.{step:02}" for episode in (1, 2) for step in range(120)],
        [f"run{episode}_{step}_rgb" for episode in (2, 10) for step in range(12)],
        ["2024-01-02 at 9.59.58", "2024-01-02 at 9.59.59", "2024-01-02 at 10.00.00"],
        [f"frame.{step}" for step in range(95, 160)],
        [f"{1_700_000_000_123_456_789 + step}" for step in range(64)],
        ["t0,05", "t0,1", "t0,15"],
        ["a", "B", "c"],
    ],
)
def test_time_order(names):
    paths = [Path(f"{name}.png") for name in names]
    assert in_time_order(np.random.default_rng(0).permutation(paths)) == paths


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("1.png 1.jpg 2.png", "1.jpg and 1.png have the same number"),
        ("01.png 1.png", "the same number"),
        ("f1.png f1_mask.png", "the same number"),
        ("t0.25.png t0.5.png t0.75.png", "decimals or pairs"),
    ],
)
def test_unclear_orders(names, cause):
    with pytest.raises(ValueError, match=cause):
        in_time_order(map(Path, names.split()))


def ink(color, alpha=GREY):
    return Image.fromarray(np.dstack([np.broadcast_to(color, GREY.shape).astype(np.uint8)] * 3 + [alpha]))


@pytest.mark.parametrize(
    ("image", "name"),
    [
        (Image.fromarray(GREY * np.uint16(257)), "16.png"),
        (Image.fromarray(GREY * np.uint16(257)), "16.tif"),
        (ink(0, 255 - GREY), "black on transparent.png"),
        (ink(0, 255 - GREY).convert("LA"), "grey on transparent.png"),
        (Image.fromarray(GREY).convert("P"), "palette.png"),
        (Image.fromarray(GREY).convert("CMYK"), "print.tif"),
    ],
)
def test_pictures_are_as_seen(image, name, tmp_path):
    image.save(tmp_path / name)
    np.testing.assert_array_equal(read_rgb(tmp_path / name), np.dstack([GREY] * 3))


def test_a_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 3
    Image.fromarray(GREY[::-1, ::-1]).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read_rgb(tmp_path / "a.png").convert("L"), GREY)


@pytest.mark.parametrize(
    ("image", "name", "cause"),
    [
        (Image.fromarray(GREY / np.float32(255)), "a.tif", "float pixels"),
        (Image.fromarray(GREY.astype(np.uint16)), "a.png", "all under 256"),
        (ink(255), "a.png", "would vanish on white"),
        (ink(GREY, 0 * GREY), "a.png", "would vanish on white"),
    ],
)
def test_unclear_pictures(image, name, cause, tmp_path):
    image.save(tmp_path / name)
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        read_rgb(tmp_path / name)


def test_recordings_and_backgrounds_read_alike(tmp_path):
    for step in range(64):
        Image.fromarray(np.full((16, 16), 257 * (step + 1), np.uint16)).save(tmp_path / f"{round(step * 0.05, 2)}.png")
    ((stack, _),) = open_footage(tmp_path).samples("train", 1, 0, {})
    assert stack[:, 0, 0, 0].tolist() == [1, 2, 3, 4]
    assert make_backgrounds(str(tmp_path), "train", 8, 4).max() < 8


def test_an_archive_under_an_arrays_name(tmp_path):
    with (tmp_path / "frames.npy").open("wb") as file:
        np.savez(file, frames=GREY)
    with pytest.raises(ValueError, match=r"an archive, such as an \.npz"):
        open_footage(tmp_path / "frames.npy")


def test_a_recording_is_known_by_every_frame():
    frames = recording(100)
    before = open_footage(frames).full_fingerprint
    frames[77, 5, 5] += 1
    assert open_footage(frames).full_fingerprint != before
