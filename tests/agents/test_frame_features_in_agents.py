"""Agents over bundles with readings, and with classes that RAM does not name."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from support import READINGS, play, vectors

from ocperception import SlotSchema, make_env
from ocperception.agents import (
    InterventionWrapper,
    SetFeatures,
    TokenFeatures,
    evaluate_transfer,
    explain_decision,
    input_names,
    load_agent,
    train_agent,
)
from ocperception.agents.features.names import with_dependents
from ocperception.agents.rules.vocabulary import Vocabulary
from ocperception.agents.set_q.encoder import SetEncoder
from ocperception.data.sources.play import AgentView
from ocperception.perception.encoders import VectorEncoder

SCHEMA = SlotSchema({"Player": 1, "Fish": 2}, features=("present", "x", "y", *READINGS, "scenery"))
ENTRIES = ("Player.facing", "Player.state", "Fish2.facing", "Fish2.state", "Gauge.Height", "Camera.dy", "Terrain.up")


def scene(*lit):
    values = {"Player.present": 1, "Fish2.present": 1, "Fish2.x": 0.5} | dict.fromkeys(lit, 1)
    return np.array([[values.get(name, 0) for name in SCHEMA.feature_names]], np.float32)


def test_set_q_feeds_each_to_its_network():
    encoder = SetEncoder(SCHEMA)
    read = [encoder.inputs(encoder.summarize(scene(*own))) for own in ((), *([name] for name in ENTRIES))]
    assert len({np.r_[own.objects.ravel(), own.overview.ravel()].tobytes() for own in read}) == len(read)
    assert not any(own.scenery.any() for own in read)


@pytest.mark.parametrize("entry", ENTRIES)
def test_set_features_and_rules_name_each(entry):
    extractor, vocabulary = SetFeatures(VectorEncoder(SCHEMA).space, SCHEMA), Vocabulary(SCHEMA)
    readers = (extractor.inputs, lambda own: extractor(torch.from_numpy(own)).numpy()), (vocabulary.inputs, vocabulary)
    for inputs, read in readers:
        (changed,) = np.flatnonzero(read(scene(entry)) != read(scene()))
        assert inputs[changed].name == entry.replace("Fish2", "Fish.nearest1")


def test_token_features_tell_such_tokens_from_stacked_vectors(rich_pong):
    tokens = make_env("Pong", bundle=rich_pong, observation="tokens")
    for schema in (None, tokens.schema):
        assert TokenFeatures(tokens.observation_space, schema=schema)(torch.from_numpy(vectors(tokens, 2))).any()
    plain = make_env("Pong", bundle=rich_pong, features=("w", "h", "x", *READINGS))
    with pytest.raises(ValueError, match="stacked vectors"):
        TokenFeatures(gym.wrappers.FrameStackObservation(plain, 3).observation_space)


def test_terrain_does_not_give_away_what_is_left_out():
    assert with_dependents(SCHEMA, ["Player"]) == ["Player", "Terrain", "Scenery"]
    assert with_dependents(SCHEMA, ["Gauge.Height", "Camera"]) == ["Gauge.Height", "Camera"]


def test_a_stored_agent_sees_what_it_always_saw(rich_pong):
    agent = load_agent("Pong")
    assert np.array_equal(vectors(agent.make_env(bundle=rich_pong), 40), vectors(agent.make_env(), 40))
    with pytest.raises(ValueError, match=r"does not fit.*does not name Enemy"):
        agent.make_env("ram", bundle=rich_pong)


@pytest.mark.parametrize("algorithm", ["set-q", "dueling-dqn"])
def test_one_from_ram_gets_the_twins_schema_and_plays_from_pixels(rich_pong, tmp_path, algorithm):
    options = {"algorithm": algorithm, "bundle": rich_pong, "without": ["Camera"], "envs": 1, "progress": False}
    train_agent("Pong", tmp_path, steps=8, **options)
    agent = load_agent(tmp_path)
    assert agent.schema == make_env("Pong", source="ram", bundle=rich_pong).schema == agent.make_env().schema
    assert {"Gauge.Height", "Player.facing"} <= set(input_names(agent))
    report = evaluate_transfer("Pong", agent, episodes=1, max_steps=20, progress=False)
    assert set(report.summary["gap"]["classes"]) == {"Player", "Ball"}
    env = agent.make_env("ram")
    vector, _ = play(env, 0)[0]
    assert "Gauge.Height" in explain_decision(agent, vector).concepts
    assert np.array_equal(AgentView("Pong", env.unwrapped.ale, agent).vector(), vector)


def test_interventions_hide_and_set_them(rich_pong):
    env = make_env("Pong", bundle=rich_pong)
    usual, names = vectors(env, 30), env.schema.feature_names
    assert np.array_equal(vectors(InterventionWrapper(env), 30), usual)
    inner = InterventionWrapper(env, hide=["Terrain"], set={"Gauge.Height": 1, "Player.facing": -1})
    shown = dict(zip(names, vectors(InterventionWrapper(inner, shift={"Player": (-9, 0)}), 30).T, strict=True))
    assert (shown["Gauge.Height"] == 1).all() and shown["Player.facing"][-1] == -1 and not shown["Terrain.left"].any()
    assert np.array_equal(shown["Camera.dy"], usual[:, names.index("Camera.dy")])
    assert vectors(InterventionWrapper(env, from_ram=["Player"]), 30)[-1, names.index("Player.state")] == 1
    with pytest.raises(ValueError, match="does not name Enemy"):
        InterventionWrapper(env, from_ram=["Enemy"])
    planes = make_env("Pong", bundle=rich_pong, observation="planes")
    assert not vectors(InterventionWrapper(planes, hide=["Terrain"]), 2)[:, -2].any()
