"""The opt-in features that are read from the frame."""

import gymnasium as gym
import numpy as np
import pytest
from support import play

from ocperception import Detections, MOCVectorWrapper, ObjectWrapper, SlotSchema, make_env
from ocperception.agents import InterventionWrapper, input_names, train_agent

FEATURES = ("present", "x", "y", "red", "green", "blue", "lean", "scenery")


class Picture(gym.Env):
    """A red L on black, with a blue wall to its left."""

    observation_space, action_space = gym.spaces.Box(0, 255, (210, 160, 3), np.uint8), gym.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        frame = np.zeros((210, 160, 3), np.uint8)
        frame[96:104, 78, 0] = frame[103, 78:82, 0] = frame[:, 60:68, 2] = 255
        return frame, {}


def test_a_worked_picture():
    schema = SlotSchema({"Player": 1, "Ball": 1}, features=FEATURES)
    env = ObjectWrapper(Picture(), lambda _: Detections([(78, 96, 82, 104)], ["Player"]), schema)
    named = dict(zip(schema.feature_names, env.reset()[0].tolist(), strict=True))
    assert [named[f"Player.{look}"] for look in FEATURES[3:7]] == pytest.approx([1, 0, 0, -5.25 / 11])
    lit = {name: value for name, value in named.items() if value and not name.startswith("Player")}
    assert lit == {f"Scenery.{row}_left2_blue": 1 for row in "up3 up2 up1 level down1 down2 down3".split()}  # noqa: SIM905
    assert SlotSchema.from_dict(schema.to_dict()) == schema != schema.with_features(FEATURES[:-1])


def test_single_and_vector_wrappers_agree_and_the_twin_sees_the_same_maze():
    single = make_env("Pong", features=FEATURES)
    batch = MOCVectorWrapper(gym.make_vec("ALE/Pong-v5", 1, "sync"), features=FEATURES)
    single.reset(seed=0), batch.reset(seed=0)
    for _ in range(30):
        assert np.array_equal(single.step(2)[0], batch.step([2])[0][0])
    pixels, ram = (
        play(make_env("MsPacman", source=own, features=FEATURES), 100)[-1][0][-147:] for own in ("pixels", "ram")
    )
    assert np.corrcoef(pixels, ram)[0, 1] > 0.9


def test_agents_and_interventions_take_the_scenery(tmp_path):
    agent = train_agent("MsPacman", tmp_path, features=FEATURES, steps=8, envs=1, progress=False)
    assert "Scenery.up1_left2:blue" in input_names(agent)
    env = InterventionWrapper(make_env("MsPacman", features=FEATURES), hide=["Ghost"])
    vector, _ = play(env, 10, policy=agent)[-1]
    assert vector[-147:].any() and not vector[7:35].any()
