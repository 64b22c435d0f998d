"""The parts of `learn`'s learner, and the benchmark's statistics, on worked cases."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocperception import SlotSchema
from ocperception.agents import LearnSettings
from ocperception.agents.atari100k.aggregates import aggregate
from ocperception.agents.set_q.encoder import SetEncoder
from ocperception.agents.set_q.network import SetNetwork
from ocperception.agents.set_q.replay import BREAKS_OFF, ENDS, GOES_ON, Replay, lambda_returns

SCHEMA = SlotSchema({"Player": 1, "Ghost": 3, "Pill": 14}, features=LearnSettings().features)
ACTIONS = ("NOOP", "UP", "UPFIRE", "LEFT")


def scenes(rng, count):
    vectors = rng.uniform(*SCHEMA.bounds(), (count, len(SCHEMA.feature_names))).astype(np.float32)
    blocks = vectors[:, : SCHEMA.slot_entries].reshape(count, -1, len(SCHEMA.features))
    blocks[..., 0] = rng.random(blocks.shape[:2]) < rng.random((count, 1))
    blocks *= blocks[..., :1]
    return vectors, blocks


def test_the_gradients_are_the_slopes_of_the_values():
    rng, reader = np.random.default_rng(0), SetEncoder(SCHEMA)
    network, inputs = SetNetwork(reader.input_sizes, ACTIONS), reader.inputs(reader.summarize(scenes(rng, 8)[0]))
    network.flat += 0.05 * rng.standard_normal(len(network.flat), np.float32)
    actions, slopes = rng.integers(4, size=8), rng.standard_normal(8, np.float32)
    network(inputs)
    network.backward(actions, slopes)
    for name, weight in network.weights.items():
        length = np.linalg.norm(network.gradients[name])
        step, losses = 1e-4 * network.gradients[name] / length, []
        for times in (1, -2):
            weight += times * step
            losses.append(network(inputs)[np.arange(8), actions] @ slopes)
        weight += step
        assert (losses[0] - losses[1]) / 2e-4 == pytest.approx(length, rel=0.03), name


@given(st.integers(0, 10**6))
def test_the_order_of_a_classs_slots_changes_nothing(seed):
    rng, reader = np.random.default_rng(seed), SetEncoder(SCHEMA)
    vectors, blocks = scenes(rng, 3)
    before = reader.summarize(vectors)
    blocks[:, 4:] = blocks[:, 4 + rng.permutation(14)]
    assert reader.summarize(vectors) == pytest.approx(before, abs=1e-3)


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
    assert {name: own["value"] for name, own in found.items()} == {"mean": 15, "median": 2.5, "iqm": 2.5}
    assert found["iqm"]["ci95"] == [1.5, 3.5]
    assert aggregate(np.array([[1.0, 1], [5, 5]]))["mean"]["ci95"] == [3, 3]  # Games are never drawn anew.
    assert aggregate(np.ones((4, 1)))["iqm"]["ci95"] is None
