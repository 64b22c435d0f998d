import shutil
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
import torch
from support import play, run_python, vectors

from ocperception import Detections, MOCObjectWrapper, RAMObjectWrapper, make_env
from ocperception.agents import load_agent
from ocperception.envs.atari.inspection import resolve_game
from ocperception.evaluation.detection.matching import match_boxes
from ocperception.evaluation.detection.metrics import Tally
from ocperception.formats.store import shipped
from ocperception.games import checked_games


class WithoutRam:
    """An emulator that refuses every call that could reveal its memory."""

    def __init__(self, ale):
        self._ale = ale

    def __getattr__(self, name):
        assert "RAM" not in name and "clone" not in name, f"{name} was used"
        return getattr(self._ale, name)


def guarded_pong():
    env = gym.make("ALE/Pong-v5")
    env.unwrapped.ale = WithoutRam(env.unwrapped.ale)
    return env


def test_the_pixel_wrapper_never_touches_ram():
    assert vectors(MOCObjectWrapper(guarded_pong()), 60)[:, 5].any()


def test_the_guard_on_ram_works():
    with pytest.raises(AssertionError, match="getRAM"):
        RAMObjectWrapper(guarded_pong()).reset()


def test_objects_follow_the_picture_and_not_the_game():
    def raise_playfield(frame):
        frame[34:194] = np.roll(frame[34:194], -10, axis=0)
        return frame

    shifted = gym.wrappers.TransformObservation(gym.make("ALE/Pong-v5"), raise_playfield, None)
    plain, moved = (play(MOCObjectWrapper(env), 18)[-1][1]["objects"] for env in (gym.make("ALE/Pong-v5"), shifted))
    assert len(plain) == 3
    np.testing.assert_allclose(moved.centers, plain.centers - (0, 10), atol=1)


def test_imports_are_light_and_silent():
    program = """
import sys, gymnasium, ocperception
heavy = {"torch", "sklearn", "stable_baselines3", "ocatari", "cv2", "matplotlib"}
assert not (heavy | {"numba"}) & set(sys.modules)
assert "ALE/Pong-v5" in gymnasium.registry
ocperception.make_env("Pong", device="cpu").reset()
assert not heavy & set(sys.modules)
"""
    result = run_python("-c", program)
    assert result.stdout == result.stderr == ""


def where_last_drawn(ram, game, action, frames):
    """The twin's objects after a step of that many frames. One that flickers is where a frame last showed it."""
    places = {}
    for _ in range(frames):
        objects = ram.step(action)[4]["objects"]
        shown = objects[game.drawn(ram.frame, objects)]
        places |= zip(shown.track_ids.tolist(), shown.boxes, strict=True)
    boxes = [places.get(*own) for own in zip(objects.track_ids.tolist(), objects.boxes, strict=True)]
    return Detections(np.reshape(boxes, (-1, 4)), objects.labels)


@pytest.mark.parametrize("game", checked_games().values(), ids=checked_games())
def test_the_twins_agree_along_an_agents_play(game):
    agent, frames = load_agent(game.name), 4 if game.spec.flickers else 1
    pixels, ram = agent.make_env("pixels"), agent.make_env("ram", frameskip=4 // frames)
    assert pixels.observation_space == ram.observation_space and pixels.schema == ram.schema
    (observation, _), _ = pixels.reset(seed=7), ram.reset(seed=7)
    differences, tally = defaultdict(list), Tally()
    for _ in range(300):
        action = int(agent.predict(observation)[0])
        observation, *_, info = pixels.step(action)
        seen, true = info["objects"], where_last_drawn(ram, game, action, frames)
        tally.add(seen, true)
        for row, column in zip(*match_boxes(seen.boxes, true.boxes), strict=True):
            differences[true.labels[column]].append(seen.centers[row] - true.centers[column])
    assert tally.overall.scores()["f_score"] > 90
    for name, own in differences.items():
        known = (0, -1) if name == "FlyingDuck" else (0, 0)  # Its commonest pose is found a row high.
        assert np.abs(np.median(own, axis=0) - known).max() <= 0.5, name


def test_a_bundle_for_another_game_is_refused_by_name():
    with pytest.raises(ValueError, match="for Pong, but the env plays Boxing"):
        MOCObjectWrapper(gym.make("ALE/Boxing-v5"), "Pong")


def test_a_game_without_a_bundle_gets_the_training_command():
    with pytest.raises(FileNotFoundError, match="ocperception train Kaboom --out"):
        MOCObjectWrapper(gym.make("ALE/Kaboom-v5"))


def test_names_are_understood_or_corrected():
    assert [*map(resolve_game, ("pong", "Space Invaders", "ms_pacman", "Ms. Pac-Man"))] == [
        "Pong",
        "SpaceInvaders",
        "MsPacman",
        "MsPacman",
    ]
    with pytest.raises(ValueError, match="Did you mean Pong"):
        make_env("Pongg")


def test_a_bundle_folder_survives_the_spec(tmp_path):
    folder = shutil.copytree(shipped("bundle")["Pong"], tmp_path / "mine")
    env = make_env("Pong", bundle=folder, device="torch-cpu")
    rebuilt = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert rebuilt.device == "torch-cpu"
    np.testing.assert_array_equal(vectors(rebuilt, 20), vectors(env, 20))


@pytest.mark.parametrize(("env_id", "skip"), [("PongNoFrameskip-v4", None), ("Pong-v4", None), ("ALE/Pong-v5", 4)])
def test_another_frame_skip_gives_one_warning(env_id, skip):
    env = gym.wrappers.MaxAndSkipObservation(gym.make(env_id), skip) if skip else gym.make(env_id)
    with pytest.warns(UserWarning, match="made for frameskip=4") as caught:
        play(MOCObjectWrapper(env), 3)
    assert len(caught) == 1


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_devices_without_cuda():
    assert make_env("Pong").device == "cpu"
    with pytest.raises(ValueError, match=r"finds 0 CUDA devices\. Use device='cpu'"):
        make_env("Pong", device="cuda")
    with pytest.raises(ValueError, match="device must be"):
        make_env("Pong", device="gpu")


def test_a_missing_extra_gets_the_install_command(monkeypatch):
    monkeypatch.setattr("ocperception.core.extras.is_installed", lambda module: False)
    with pytest.raises(ModuleNotFoundError, match=r'pip install "ocperception\[ram\]"'):
        make_env("Freeway", source="ram")


def test_ram_noise_is_seeded_and_of_the_asked_size():
    clean = vectors(make_env("Boxing", source="ram"), 300)
    noisy = vectors(make_env("Boxing", source="ram", position_noise=2), 300)
    np.testing.assert_array_equal(noisy, vectors(make_env("Boxing", source="ram", position_noise=2), 300))
    assert 1.6 < ((noisy - clean)[:, 1] * 80).std() < 2.4
    assert 0.7 < vectors(make_env("Pong", source="ram", dropout=0.2), 300)[:, 0].mean() < 0.9
