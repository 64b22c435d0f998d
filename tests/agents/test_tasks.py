import gzip

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image
from support import needs

import ocperception  # noqa: F401
from ocperception.agents.tasks.multi_mnist import multi_mnist
from ocperception.agents.tasks.pictures import load_digit_images, make_backgrounds


def scripted_rewards(env, seed, steps=100):
    env.reset(seed=seed)
    rewards, over = [], False
    while not over and len(rewards) < steps:
        _, reward, terminated, truncated, _ = env.step(int(env.unwrapped.scripted_values().argmax()))
        rewards.append(reward)
        over = terminated or truncated
    return rewards


@pytest.mark.parametrize(("name", "side", "objects"), [("FallingDigit", 128, 4), ("Forager", 64, 3)])
def test_the_envs_follow_gymnasiums_rules(name, side, objects):
    env = gym.make(f"ocperception/{name}-v0")
    check_env(env.unwrapped)
    frame, info = env.reset(seed=0)
    assert frame.shape == (side, side, 3) and len(info["boxes"]) == objects and env.spec.max_episode_steps == 100


def test_falling_digit_pays_for_the_nearest_value_only():
    env = gym.make("ocperception/FallingDigit-v0", targets=9)
    assert scripted_rewards(env, 0) == ([0] * 7 + [1]) * 9
    env.reset(seed=0)
    assert [env.step(int(env.unwrapped.scripted_values().argmin()))[1] for _ in range(8)][-1] == -1


def test_forager_pays_for_dots_and_charges_for_moves():
    rewards = scripted_rewards(gym.make("ocperception/Forager-v0", dots=10), 0)
    assert sum(rewards) == pytest.approx(10 - 0.01 * len(rewards)) and len(rewards) < 100


@needs("procgen")
def test_big_fish_has_unseen_backgrounds_behind_the_same_game():
    water, space = (gym.make("ocperception/BigFish-v0", unseen_backgrounds=unseen) for unseen in (False, True))
    assert scripted_rewards(water, 1, 200) == (rewards := scripted_rewards(space, 1, 200)) and sum(rewards) > 2
    assert (water.reset(seed=1)[0] != space.reset(seed=1)[0]).mean() > 0.8


def test_multi_mnist_takes_the_users_digits_and_pictures(tmp_path):
    images, values = np.zeros((10, 28, 28), np.uint8), np.arange(10, dtype=np.uint8)
    for value in values:
        images[value, 4 : 6 + 2 * value, 8:20] = 255
    (tmp_path / "t10k-labels-idx1-ubyte").write_bytes(np.array([2049, 10], ">u4").tobytes() + values.tobytes())
    header = np.array([2051, 10, 28, 28], ">u4").tobytes()
    (tmp_path / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(header + images.tobytes()))
    for index in range(5):
        Image.new("RGB", (60, 40), (10 * index,) * 3).save(tmp_path / f"{index}.png")
    data = multi_mnist(40, [1], split="test", background=tmp_path, digits=tmp_path)
    assert np.corrcoef([boxes[0, 3] - boxes[0, 1] for boxes in data.boxes], data.sums)[0, 1] > 0.95
    assert np.median(data.frames) == 40 and make_backgrounds(str(tmp_path), "train", 8, 8).max() == 30
    with pytest.raises(FileNotFoundError, match="lacks train-images"):
        multi_mnist(4, digits=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"), [({"targets": 10}, "from 1 to 9"), ({"background": "x"}, "or a folder")]
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make("ocperception/FallingDigit-v0", **options)


def test_a_table_of_digits_that_is_sorted_by_class_is_split_within_each(tmp_path):
    images, values = np.zeros((50, 28, 28), np.uint8), np.arange(50) // 5
    images[:, 8:20, 8:20] = 100 + np.arange(50)[:, None, None]
    np.savetxt(tmp_path / "mnist_5k.csv.gz", np.column_stack([images.reshape(50, -1), values]), "%d", ",")
    (train, _), (test, tested) = (load_digit_images(str(tmp_path), split, 14) for split in ("train", "test"))
    assert tested.tolist() == list(range(10)) and len(train) == 40
    assert not set(train[:, 7, 7]) & set(test[:, 7, 7])
