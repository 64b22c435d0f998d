import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3 import PPO

from ocperception import Detections, SlotSchema, make_env
from ocperception.agents import SetFeatures
from ocperception.perception.encoders import VectorEncoder
from ocperception.perception.tracking.tracker import Tracker

SCHEMA = SlotSchema({"Player": 1, "Alien": 6, "Shot": 2})
EXTRACTOR = SetFeatures(gym.spaces.Box(*SCHEMA.bounds()), SCHEMA, aim=True)


def features(slots):
    return EXTRACTOR(torch.from_numpy(slots.reshape(1, -1).copy())).numpy()


@given(st.integers(0, 2**31))
def test_the_order_of_slots_does_not_matter_but_their_class_does(seed):
    rng = np.random.default_rng(seed)
    corners = np.tile(8 * rng.permutation(np.indices((6, 6)).reshape(2, -1).T)[:7] + 40, 2)  # A grid, full of ties.
    found = Detections(corners + np.array([0, 0, 4, 4]), ["Player", *["Alien"] * 5, "Shot"])
    slots = VectorEncoder(SCHEMA).encode(Tracker(SCHEMA).track(found)).reshape(9, 5)
    order = [0, *(1 + rng.permutation(6)), *(7 + rng.permutation(2))]
    np.testing.assert_array_equal(features(slots[order]), features(slots))
    assert (features(slots[[0, 7, 2, 3, 4, 5, 6, 1, 8]]) != features(slots)).any()


def test_it_serves_sb3_and_refuses_a_schema_without_a_player():
    env = make_env("Carnival", source="ram")
    keywords = {"features_extractor_class": SetFeatures, "features_extractor_kwargs": {"schema": env.schema}}
    assert PPO("MlpPolicy", env, n_steps=8, batch_size=8, policy_kwargs=keywords).learn(8).num_timesteps == 8
    crowd = SlotSchema({"Alien": 2})
    with pytest.raises(ValueError, match="first class with one slot"):
        SetFeatures(gym.spaces.Box(*crowd.bounds()), crowd)
