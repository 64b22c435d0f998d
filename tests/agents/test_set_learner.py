"""The parts of `learn`'s learner, and the benchmark's statistics, on worked cases."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ocperception import SlotSchema, make_env
from ocperception.agents import LearnSettings
from ocperception.agents.atari100k.aggregates import aggregate
from ocperception.agents.set_q.adamw import AdamW
from ocperception.agents.set_q.budget import Budget
from ocperception.agents.set_q.encoder import SetEncoder
from ocperception.agents.set_q.forecast import Forecast, what_followed
from ocperception.agents.set_q.layout import NEIGHBOUR_INPUTS
from ocperception.agents.set_q.loop import play_and_learn
from ocperception.agents.set_q.network import SetNetwork
from ocperception.agents.set_q.q_lambda import QLambda
from ocperception.agents.set_q.replay import BREAKS_OFF, ENDS, GOES_ON, Replay, lambda_returns
from ocperception.runs.run_folder import RunFolder

SCHEMA = SlotSchema({"Player": 1, "Ghost": 3, "Pill": 14}, features=LearnSettings().features)
ACTIONS = ("NOOP", "UP", "UPFIRE", "LEFT")


def scenes(rng, count, schema=SCHEMA):
    vectors = rng.uniform(*schema.bounds(), (count, len(schema.feature_names))).astype(np.float32)
    blocks = vectors[:, : schema.slot_entries].reshape(count, -1, len(schema.features))
    blocks[..., 0] = rng.random(blocks.shape[:2]) < rng.random((count, 1))
    blocks *= blocks[..., :1]
    return vectors, blocks


def test_the_gradients_are_the_slopes_of_the_values():
    rng, reader = np.random.default_rng(0), SetEncoder(SCHEMA)
    network, inputs = SetNetwork(reader.input_sizes, ACTIONS), reader.inputs(reader.summarize(scenes(rng, 8)[0]))
    network.flat += 0.05 * rng.standard_normal(len(network.flat), np.float32)
    actions, slopes = rng.integers(4, size=8), rng.standard_normal(8, np.float32)
    network(inputs)
    network.backward(actions, slopes, in_hidden := rng.standard_normal(network.hidden.shape, np.float32) / 10)
    for name, weight in network.weights.items():
        length = np.linalg.norm(network.gradients[name])
        step, losses = 1e-4 * network.gradients[name] / length, []
        for times in (1, -2):
            weight += times * step
            losses.append(network(inputs)[np.arange(8), actions] @ slopes + (network.hidden * in_hidden).sum())
        weight += step
        assert (losses[0] - losses[1]) / 2e-4 == pytest.approx(length, rel=0.03), name


@given(st.integers(0, 10**6))
def test_the_order_of_a_classs_slots_changes_nothing(seed):
    rng, reader = np.random.default_rng(seed), SetEncoder(SCHEMA)
    vectors, blocks = scenes(rng, 3)
    before = reader.summarize(vectors)
    blocks[:, 4:] = blocks[:, 4 + rng.permutation(14)]
    assert reader.summarize(vectors) == pytest.approx(before, abs=1e-3)


@pytest.mark.parametrize("by_looks", [True, False])
def test_a_thing_that_looks_unlike_the_crowd_of_its_class_is_read(by_looks):
    values = {"Player.present": 1}
    for number in range(1, 15):
        values |= {f"Pill{number}.present": 1, f"Pill{number}.x": number / 50, f"Pill{number}.red": number == 14}
    encoder = SetEncoder(SCHEMA, by_looks=by_looks)
    read = encoder.inputs(encoder.summarize(np.array([[values.get(name, 0) for name in SCHEMA.feature_names]])))
    assert len(read.objects) == 10 and read.objects[:, 6].any() == by_looks


def test_the_forecast_is_of_this_life_and_is_learned():
    replay = Replay(5, 5)
    for motion, reward, outcome in (
        (9, 0, GOES_ON),
        (2, 50, GOES_ON),
        (-6, 0, ENDS),
        (9, 50, GOES_ON),
        (0, 0, GOES_ON),
    ):
        replay.add(np.array([1, 0, 0, motion, 0]), 0, reward, outcome)
    wanted = what_followed(replay, np.array([0, 2]))
    assert wanted == pytest.approx(np.array([[0.81, 2 * 0.95**2, 0.7 * (2 / 4 - 6 / 8), 0], [0, 2, 0, 0]]))

    forecast, hidden = Forecast(SetNetwork((1, 1, 0), ACTIONS).mixing, 1, 0), np.ones((2, 160), np.float32)
    slopes = [np.abs(forecast.fit(hidden, np.array([1, 3]), wanted, 1e-3)).sum() for _ in range(300)]
    assert slopes[-1] < max(slopes) / 20


def test_an_objects_neighbour_is_the_nearest_of_another_class():
    places = {"Player": 0.5, "Ghost1": 0, "Ghost2": 0.01, "Pill1": 0.1, "Pill2": -0.3}
    values = {f"{slot}.{name}": own for slot, x in places.items() for name, own in (("present", 1), ("x", x))}
    encoder = SetEncoder(SCHEMA)
    read = encoder.inputs(encoder.summarize(np.array([[values.get(name, 0) for name in SCHEMA.feature_names]])))
    sides = read.objects[np.argsort(read.objects[:, 0]), encoder.input_sizes[0] - NEIGHBOUR_INPUTS]
    assert np.sign(sides).tolist() == [1, 1, 1, -1] and sides[0] > sides[1] > sides[2]


def test_the_optimiser_goes_on_as_torchs_would():
    rng, weights = np.random.default_rng(0), torch.ones(50)
    theirs = torch.optim.AdamW([weights], lr=0.01, betas=(0.9, 0.99), eps=1e-5, weight_decay=0.1)
    weights.grad = torch.ones(50)
    theirs.step()
    ours = AdamW(own := weights.numpy().copy(), gradients := weights.grad.numpy(), 0.1)
    ours.load_state_dict(theirs.state_dict())
    for _ in range(20):
        gradients[:] = rng.standard_normal(50) * np.logspace(-7, 0, 50)
        theirs.step()
        ours.step(0.01)
    assert own == pytest.approx(weights.numpy(), abs=1e-5)


def test_an_agent_that_has_had_no_reward_keeps_looking(tmp_path):
    """Its values are all zero. In RoadRunner, one that then took the first action stood still and was caught."""
    env = gym.wrappers.TransformReward(make_env("Pong"), lambda _: 0)
    learner = QLambda(SetEncoder(env.env.schema), ACTIONS, LearnSettings(replays=2), 1500, 0)
    play_and_learn(Budget(env, 1500), learner, RunFolder(tmp_path, tmp_path), 0, 10**4, False)
    assert np.mean(learner.replay.actions[500:1500] == 0) < 0.5


def test_returns_stop_at_a_death_and_skip_a_break():
    rewards, best = np.array([[1, 0, 2, 4, 8, 0]], np.float32), np.full((1, 6), 10, np.float32)
    outcomes = np.array([[GOES_ON, ENDS, GOES_ON, BREAKS_OFF, GOES_ON, GOES_ON]])
    returns = lambda_returns(rewards, outcomes, best, best - 4, 0.5, 0.5)
    assert returns.tolist() == [[1 + 0.5 * (5 + 0), 0, 2 + 0.5 * (5 + 3), 6, 8 + 0.5 * 10]]


def test_rewards_count_in_the_games_own_unit():
    replay = Replay(6, 1)
    for reward in (0, 100, 100, -400, 100, 10**6):
        replay.add(np.zeros(1), 0, reward, GOES_ON)
    assert replay.scaled_rewards(np.arange(6)).tolist() == [0, 1, 1, -2, 1, 3]


def test_the_aggregates_of_a_worked_case():
    found = aggregate(np.array([[0.0, 0.0], [1, 3], [2, 4], [10, 100]]))
    assert {name: own["value"] for name, own in found.items()} == {
        "mean": 15,
        "median": 2.5,
        "iqm": 2.5,
        "optimality_gap": 0.25,
    }
    assert found["iqm"]["ci95"] == [1.5, 3.5]
    assert aggregate(np.array([[1.0, 1], [5, 5]]))["mean"]["ci95"] == [3, 3]  # Games are never drawn anew.
    assert aggregate(np.ones((4, 1)))["iqm"]["ci95"] is None
