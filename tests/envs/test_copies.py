"""A copy, a pickle or a snapshot of an env leaves nothing behind."""

import copy
import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from support import ROOT, needs_ram, play
from toy_game import SIZE, ToyGame

from ocperception import (
    Detections,
    MOCObjectWrapper,
    ObjectWrapper,
    RAMObjectWrapper,
    SlotSchema,
    load_bundle,
    make_env,
)


def through_shared_memory(env):
    """As Ray does it: arrays come back read-only."""
    buffers = []
    stream = pickle.dumps(env, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(stream, buffers=[bytes(buffer.raw()) for buffer in buffers])


def find_nothing(frame):
    return Detections()


def with_own_detector():
    bundle = load_bundle("Pong", device="cpu")
    return ObjectWrapper(gym.make("ALE/Pong-v5"), bundle, bundle.schema)


def play_on(env, steps=25):
    actions = np.random.default_rng(1).integers(env.action_space.n, size=steps)
    return [(step[0].tolist(), step[1], step[4]["episode_frame_number"]) for step in map(env.step, actions)]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: make_env("Boxing"), id="pixels"),
        pytest.param(lambda: make_env("SpaceInvaders"), id="flicker"),
        pytest.param(lambda: make_env("Pong", device="torch-cpu"), id="torch"),
        pytest.param(lambda: make_env("Boxing", source="ram", dropout=0.2), id="ram"),
        pytest.param(lambda: make_env("Seaquest", source="ram"), id="ocatari", marks=needs_ram),
        pytest.param(lambda: RAMObjectWrapper(gym.make("Pong-v4")), id="random skip"),
        pytest.param(with_own_detector, id="own detector"),
    ],
)
def test_copies_made_in_mid_game_play_on_alike(make):
    env = make()
    play(env, 40)
    copy.copy(env)
    twins = copy.deepcopy(env), through_shared_memory(env)
    expected = play_on(env)
    assert expected[0][0] != expected[-1][0]
    for twin in twins:
        assert play_on(twin) == expected
        assert twin.reset(seed=3)[0].tolist() == env.reset(seed=3)[0].tolist()


def test_a_copy_of_an_env_that_restarts_asks_for_a_reset():
    class Restarting(ToyGame, gym.utils.EzPickle):
        def __init__(self):
            ToyGame.__init__(self)
            gym.utils.EzPickle.__init__(self)

    env = ObjectWrapper(Restarting(), find_nothing, SlotSchema({"Bar": 1}, SIZE))
    play(env, 2)
    twin = copy.deepcopy(env)
    with pytest.raises(gym.error.ResetNeeded, match="starts afresh"):
        twin.step(0)
    assert len(play(twin, 2)) == 3
    env.step(0)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_replays_are_equal_under_a_random_frame_skip():
    env = MOCObjectWrapper(gym.make("Pong-v4"))
    play(env, 30)
    snapshot = env.clone_state()
    first = play_on(env)
    for _ in range(2):
        env.restore_state(snapshot)
        assert play_on(env) == first


def test_a_snapshot_of_one_twin_restores_the_other():
    ram, pixels = (make_env("Pong", source=source) for source in ("ram", "pixels"))
    observation = play(ram, 40)[-1][0]
    pixels.reset(seed=1)
    assert pixels.restore_state(ram.clone_state()).tolist() == observation.tolist()
    assert pixels.step(0)[4]["objects"].labels.tolist() == ram.step(0)[4]["objects"].labels.tolist()


def test_an_env_spec_that_an_earlier_release_stored_gives_its_vectors():
    stored = json.loads((ROOT / "tests/fixtures/v1-env-spec/expected.json").read_text())
    env = gym.make(gym.envs.registration.EnvSpec.from_json(json.dumps(stored["spec"])))
    env.reset(seed=0)
    assert [env.step(1)[0] for _ in range(80)][-1].tolist() == stored["vector"]
