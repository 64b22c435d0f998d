"""Facing, state, gauges, the camera and terrain, in every wrapper and form of observation."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import DummyVecEnv
from support import play, vectors

from ocperception import (
    Detections,
    MOCObjectWrapper,
    MOCVectorWrapper,
    ObjectWrapper,
    SlotSchema,
    VecMOCWrapper,
    load_bundle,
    make_env,
)
from ocperception.core.tracks import Tracks
from ocperception.perception.encoders import make_encoder

ACTIONS = [2, 2, 0, 3, 3, 3, 0, 2] * 3


class OneBuffer(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.buffer = np.zeros(env.observation_space.shape, np.uint8)

    def observation(self, frame):
        self.buffer[:] = frame
        return self.buffer


def short_pong():
    return gym.make("ALE/Pong-v5", max_episode_steps=9, repeat_action_probability=0)


def column(env, name):
    return env.schema.feature_names.index(name)


def test_the_twins_read_the_same_and_a_reused_buffer_changes_nothing(rich_pong):
    pixels = make_env("Pong", bundle=rich_pong, classes="ram")
    seen, bundle = vectors(pixels, 40), load_bundle(rich_pong)
    for name in ("Gauge.Height", "Camera.dy", "Player.state", "Terrain.left"):
        assert seen[:, column(pixels, name)].any(), name
    assert all(map(pixels.observation_space.contains, seen))
    gauge_and_camera = slice(-32, -29)
    for other in (
        make_env("Pong", source="ram", bundle=rich_pong),
        make_env("Pong", bundle=rich_pong, wrappers=[OneBuffer]),
        ObjectWrapper(OneBuffer(gym.make("ALE/Pong-v5")), bundle, bundle.schema),
    ):
        assert np.array_equal(vectors(other, 40)[:, gauge_and_camera], seen[:, gauge_and_camera])


@pytest.mark.parametrize(("source", "observation"), [("pixels", "planes"), ("ram", "vector")])
def test_snapshots_and_copies_keep_the_previous_frame(rich_pong, source, observation):
    env = make_env("Pong", source=source, bundle=rich_pong, observation=observation, repeat_action_probability=0)
    now, snapshot, twin = play(env, 20)[-1][0], env.clone_state(), copy.deepcopy(env)
    future = [env.step(action)[0] for action in ACTIONS]
    assert np.array_equal(env.restore_state(snapshot), now)
    for own in (env, twin):
        assert np.array_equal([own.step(action)[0] for action in ACTIONS], future)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_vector_wrappers_start_each_episode_without_a_previous_frame(rich_pong, mode):
    each = gym.vector.SyncVectorEnv([lambda: MOCObjectWrapper(short_pong(), rich_pong)] * 2, autoreset_mode=mode)
    whole = MOCVectorWrapper(gym.vector.SyncVectorEnv([short_pong] * 2, copy=False, autoreset_mode=mode), rich_pong)
    assert np.array_equal(each.reset(seed=0)[0], whole.reset(seed=0)[0])
    for action in ACTIONS:
        assert np.array_equal(each.step([action, 3])[0], whole.step([action, 3])[0])


def test_so_does_sb3s(rich_pong):
    each = DummyVecEnv([lambda: MOCObjectWrapper(short_pong(), rich_pong)])
    whole = VecMOCWrapper(DummyVecEnv([short_pong]), rich_pong)
    each.seed(0), whole.seed(0), each.reset(), whole.reset()
    for action in ACTIONS:
        (wanted, _, _, (own,)), (vector, _, _, (info,)) = each.step([action]), whole.step([action])
        assert np.array_equal(vector, wanted)
        assert np.array_equal(info.get("terminal_observation"), own.get("terminal_observation"))


def test_a_feature_that_is_not_offered_is_refused():
    for source in ("pixels", "ram"):
        with pytest.raises(ValueError, match=r"Gauge\.Fuel"):
            make_env("Pong", source=source, features=("x", "Gauge.Fuel"))


def worked(observation):
    schema = SlotSchema(
        {"Player": 1, "Fish": 2}, (4, 8), ("present", "facing", "state", "Gauge.Air", "camera", "terrain")
    )
    slots, appearance = np.zeros((3, 7), np.float32), np.zeros((3, 8), np.float32)
    slots[:2, 0], appearance[:2, 4:6] = 1, [(1, 0), (-1, 2)]
    objects = Detections([(0, 0, 2, 2), (4, 2, 6, 4)], ["Player", "Fish"], slots=[0, 1])
    readings, terrain = np.r_[0.625, 0, -2.5, np.ones(29)].astype(np.float32), np.zeros((4, 8), bool)
    terrain[:, :3] = True
    encoder = make_encoder(observation, schema)
    encoded = encoder.encode(Tracks(slots, objects, 0, appearance, readings, terrain))
    assert encoder.space.contains(encoded)
    return encoded


def test_worked_tokens():
    tokens = worked("tokens")
    assert tokens[:2, :8].tolist() == [[1, 0, 1, 1, 0, 0.625, 0, -2.5], [0, 1, 1, -1, 2, 0.625, 0, -2.5]]
    assert tokens.shape == (3, 37) and not tokens[2].any()


def test_worked_planes():
    player, fish, terrain, bars = worked("planes:3x4")
    assert (player.max(), fish.max()) == (255 - 64, 255 - 128 - 32)
    assert terrain.tolist() == [[255, 128, 0, 0]] * 3
    assert bars.tolist() == [[255, 255, 128, 0], [255, 255, 0, 0], [255, 0, 0, 0]]
    with pytest.raises(ValueError, match="3 high or more"):
        worked("planes:2x4")
