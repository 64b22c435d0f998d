"""SB3's files name our classes by their import paths, so those of 0.1.0 must stay.

The files in `released` were written by 0.1.0's `DuelingDQN.save` and `save_replay_buffer`, and are never remade.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from ocperception import make_env
from ocperception.agents import DuelingDQN, RelativeFeatures, SetFeatures
from ocperception.agents.dqn.policy import DuelingPolicy
from ocperception.agents.dqn.replay import PrioritizedReplay

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize(("name", "extractor"), [("relative", RelativeFeatures), ("sets", SetFeatures)])
def test_a_released_zip_gives_its_values_and_trains_on(name, extractor):
    model = DuelingDQN.load(RELEASED / f"{name}.zip", make_env("Pong", source="ram"), device="cpu")
    assert (type(model.policy), type(model.q_net.features_extractor)) == (DuelingPolicy, extractor)
    vectors = torch.arange(30.0).reshape(2, 15).square().sin()
    expected = json.loads((RELEASED / "values.json").read_text())[name]
    np.testing.assert_allclose(model.q_net(vectors).detach(), expected, atol=1e-4)
    model.load_replay_buffer(RELEASED / "buffer.pkl")
    before = model.policy.parameters_to_vector()
    model.learn(8, reset_num_timesteps=False)
    assert (type(model.replay_buffer), model.replay_buffer.size()) == (PrioritizedReplay, 24)
    assert (model.policy.parameters_to_vector() != before).any()
