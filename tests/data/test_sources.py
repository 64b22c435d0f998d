"""Envs that are not Atari, and recordings."""

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from support import needs
from toy_game import ENV_ID, recording

from ocperception.data.collect import collect_dataset
from ocperception.data.dataset import Stacks
from ocperception.data.sources.kinds import open_footage

SIZES = {"train": 500, "test": 500}
FRAMES = recording(100)


def collected(source, tmp_path, **options):
    collect_dataset(source, tmp_path / "data", options.pop("sizes", SIZES), progress=False, **options)
    return Stacks(tmp_path / "data", "train")


def write_images(folder, frames):
    folder.mkdir()
    for index, frame in enumerate(frames):
        Image.fromarray(frame).convert("RGBA").save(folder / f"shot {index}.PNG")
    (folder / "._shot 1.PNG").write_text("Left by another system.")
    return folder


@pytest.mark.parametrize("kind", ["array", "npy", "images"])
def test_recordings_keep_their_frames_in_order_and_their_end_apart(tmp_path, kind):
    np.save(tmp_path / "frames.npy", FRAMES)
    source = {"array": FRAMES, "npy": str(tmp_path / "frames.npy")}.get(kind)
    stacks = collected(write_images(tmp_path / "shots", FRAMES) if source is None else source, tmp_path)
    np.testing.assert_array_equal([stack[0] for stack in stacks], FRAMES[:82])
    np.testing.assert_array_equal(Stacks(stacks.folder, "test")[0], FRAMES[90:94])


def test_images_of_mixed_size_or_damaged_are_named(tmp_path):
    folder = write_images(tmp_path / "shots", FRAMES)
    Image.new("RGB", (30, 20)).save(folder / "shot 50.PNG")
    with pytest.raises(ValueError, match=r"shot 50\.PNG is 20x30 pixels, but shot 0\.PNG is 64x72"):
        open_footage(folder)
    (folder / "shot 50.PNG").write_text("no picture")
    with pytest.raises(ValueError, match=r"shot 50\.PNG cannot be read"):
        open_footage(folder)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (FRAMES[:10], "has 10 frames. Record at least 64"),
        (FRAMES / 255, "Expected uint8 RGB"),
        (FRAMES[..., 0], "Expected uint8 RGB"),
        (np.broadcast_to(FRAMES[0], (2_000_000, *FRAMES[0].shape)), "more than 1,000,000"),
        (np.broadcast_to(np.uint8(0), (64, 5000, 50, 3)), "frame side .* 4,096"),
        ("nowhere/play.mp4", "no recording at"),
        ("nowhere/frames", "no ALE game, Gymnasium env or file"),
        ("Freway", "Did you mean Freeway"),
        (gym.make("CartPole-v1"), "AddRenderObservation"),
    ],
)
def test_unusable_sources_get_a_message_and_leave_nothing(tmp_path, source, message):
    with pytest.raises(ValueError, match=message):
        collected(source, tmp_path)
    assert not any(tmp_path.iterdir())


def test_an_env_gives_the_same_stacks_for_the_same_seed(tmp_path):
    first, second = (
        collected(source, tmp_path / name, sizes={"train": 40})
        for name, source in (("id", f"toy_game:{ENV_ID}"), ("env", gym.make(ENV_ID)))
    )
    np.testing.assert_array_equal(list(first), list(second))
    assert first.game == ENV_ID and len({stack.tobytes() for stack in first}) == 40


@needs("pygame")
def test_an_env_without_pixel_observations_is_rendered_and_shrunk(tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    stacks = collected("CartPole-v1", tmp_path, sizes={"train": 3})
    assert (stacks.shrink.frame_size, stacks.frame_size) == ((400, 600), (200, 300))
    assert (stacks[1][0] != stacks[1][3]).any()
