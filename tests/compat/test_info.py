"""`info` in the hands of the real tools that convert or store it."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from support import needs, play

from ocperception import Detections, MOCObjectWrapper, MOCVectorWrapper, make_env
from ocperception.compat import ObjectArrays, OCAtari


def pongs(**options):
    return gym.make_vec("ALE/Pong-v5", 2, vectorization_mode="sync", **options)


@needs("array_api_compat")
@pytest.mark.parametrize("source", ["pixels", "ram"])
def test_numpy_to_torch_passes_the_objects_on(source):
    env = gym.wrappers.NumpyToTorch(make_env("Pong", source=source))
    assert isinstance(env.reset(seed=0)[1]["objects"], Detections)
    observation, *_, info = env.step(torch.tensor(0))
    assert torch.is_tensor(observation) and torch.is_tensor(info["objects_overflow"])
    assert "Player" in info["objects"].labels


@needs("array_api_compat")
@pytest.mark.parametrize("make", [lambda: MOCVectorWrapper(pongs()), lambda: pongs(wrappers=[MOCObjectWrapper])])
def test_the_vector_numpy_to_torch_does_too(make):
    envs = gym.wrappers.vector.NumpyToTorch(make())
    envs.reset(seed=0)
    for _ in range(20):
        observations, *_, infos = envs.step(torch.zeros(2, dtype=torch.int64))
    assert observations.shape == (2, 15) and torch.is_tensor(infos["objects_health"])
    assert [objects.labels.tolist() for objects in infos["objects"]] == [["Player", "Ball", "Enemy"]] * 2


@needs("array_api_compat")
def test_final_observations_are_converted():
    mode = {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}
    envs = gym.wrappers.vector.NumpyToTorch(MOCVectorWrapper(pongs(max_episode_steps=1, vector_kwargs=mode)))
    envs.reset(seed=0)
    infos = envs.step(torch.zeros(2, dtype=torch.int64))[-1]
    assert torch.is_tensor(infos["final_obs"][1]) and isinstance(infos["final_info"]["objects"][1], Detections)


@needs("array_api_compat")
def test_arrays_are_stacked_and_become_tensors():
    envs = gym.wrappers.vector.NumpyToTorch(pongs(wrappers=[MOCObjectWrapper, ObjectArrays]))
    boxes = envs.reset(seed=0)[1]["objects"]["boxes"]
    assert torch.is_tensor(boxes) and boxes.shape == (2, 3, 4)


@needs("minari")
@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_minari_records_the_objects(tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    collector = minari.DataCollector(ObjectArrays(make_env("Pong")), record_infos=True)
    play(collector, 30)
    collector.create_dataset("pong/objects-v0")
    dataset = minari.load_dataset("pong/objects-v0")
    stored = dataset[0].infos["objects"]

    expected = [info["objects"] for _, info in play(make_env("Pong"), 30)]
    assert len({len(objects) for objects in expected}) > 1
    for step, objects in enumerate(expected):
        present = stored["present"][step]
        assert np.flatnonzero(present).tolist() == objects.slots.tolist()
        for name in ("boxes", "motion", "scores", "track_ids"):
            assert np.array_equal(stored[name][step][present], getattr(objects, name))
        assert (stored["track_ids"][step][~present] == -1).all()
    assert np.array_equal(dataset.recover_environment().reset(seed=0)[0], dataset[0].observations[0])


def test_arrays_need_an_object_wrapper():
    with pytest.raises(TypeError, match="make_env"):
        ObjectArrays(gym.make("ALE/Pong-v5"))


def test_object_arrays_around_the_drop_in():
    arrays, expected = (
        play(ObjectArrays(env), 20)[-1][1]["objects"] for env in (OCAtari("ALE/Pong-v5"), make_env("Pong"))
    )
    assert arrays["present"].all() and arrays["boxes"].tolist() == expected["boxes"].tolist()
