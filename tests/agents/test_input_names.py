"""Every input has a name, the name is true, and what is left out cannot be seen."""

import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import vectors

from ocperception import ObjectClass, SlotSchema, make_env
from ocperception.agents import InterventionWrapper, RelativeFeatures, SetFeatures, input_names, load_agent, train_agent
from ocperception.agents.features.names import removed_entries
from ocperception.agents.features.pruned import PrunedFeatures
from ocperception.agents.rules.vocabulary import FAR, Vocabulary
from ocperception.agents.set_q.encoder import SetEncoder
from ocperception.cli import run_command
from ocperception.games import checked_games
from ocperception.perception.encoders.vector import VectorEncoder

SCHEMA = SlotSchema({"Player": 1, "Ball": 1, "Bat": 3})
SPACE = VectorEncoder(SCHEMA).space
KINDS = {RelativeFeatures: {"intercepts": True, "waves": True}, SetFeatures: {"nearest": 2, "aim": True}}
SMALL = {"envs": 1, "progress": False, "hyperparameters": {"buffer_size": 100}}


def scene(**objects):
    """From `x, y, dx, dy` in pixels."""
    scale, shift, _, _ = SCHEMA.encoding().T
    rows = [np.array([1, *objects[name]]) * scale + shift if name in objects else [0] * 5 for name in SCHEMA.slot_names]
    return np.array(rows, np.float32).reshape(1, -1)


SCENE = scene(Player=(100, 100, 0, 2), Ball=(80, 90, 4, 3), Bat1=(40, 60, 1, 0), Bat3=(106, 120, -2, 0))


@pytest.mark.parametrize("game", checked_games())
def test_each_input_of_a_shipped_network_has_its_own_name(game):
    agent = load_agent(game)
    assert len(set(input_names(agent))) == len(input_names(agent)) == agent.policy.q_net.features_dim


def test_the_names_are_those_of_the_values():
    expected = {
        RelativeFeatures: {
            "Ball.dx": 0.5,
            "Ball.offset_y:tanh16": np.tanh(-10 / 16),
            "Ball.miss_y:tanh4": np.tanh(5 / 4),
            "Ball.miss_x:tanh64": np.tanh((-20 + 4 * 10 / 3) / 64),
            "Ball.arrival_x": 1 / (1 + 5 / 4),
            "Bat3.offset_x:sin32": np.sin(2 * np.pi * 6 / 32),
            "Bat3.offset_y:cos64": np.cos(2 * np.pi * 20 / 64),
        },
        SetFeatures: {
            "Player.y:cos128": np.cos(2 * np.pi * -5 / 128),
            "Player.x:sin32": np.sin(2 * np.pi * 20 / 32),
            "Ball.dy:tanh4": np.tanh(3 / 4),
            "Bat.nearest1.offset_x:tanh16": np.tanh(6 / 16),
            "Bat.nearest2.offset_y:tanh64": np.tanh(-40 / 64),
            "Bat.nearest1.aligned": 1 / (1 + (6 / 5) ** 2),
            "Bat.count": np.sqrt(2) / 2,
            "Bat.topmost": -40 / 64,
            "Bat.rightmost": 6 / 64,
            "Player.aim10:tanh4": np.tanh(2 / 4),
            "Player.aim40:tanh16": np.tanh(5 / 16),
        },
    }
    for kind, wanted in expected.items():
        extractor = kind(SPACE, SCHEMA, **KINDS[kind])
        found = dict(zip((own.name for own in extractor.inputs), extractor(torch.from_numpy(SCENE))[0], strict=True))
        assert {name: found[name].item() for name in wanted} == pytest.approx(wanted, abs=1e-4)


def test_the_concepts_of_rules_are_in_pixels():
    vocabulary = Vocabulary(SCHEMA)
    full, lonely = (
        dict(zip((own.name for own in vocabulary.inputs), vocabulary(vector)[0].tolist(), strict=True))
        for vector in (SCENE, scene(Player=(100, 100, 0, 2)))
    )
    wanted = {"Player.y": 100, "Ball.offset_y": -10, "Ball.distance_x": 20, "Ball.next_offset_y": -9}
    wanted |= {"Ball.steps_x": 5, "Ball.miss_y": 5, "Ball.next_miss_y": 3, "Bat.nearest1.steps_y": FAR}
    wanted |= {"Bat.nearest1.x": 106, "Bat.nearest2.dx": 1, "Bat.count": 2, "Bat.leftmost": -60, "Bat.bottommost": 20}
    assert {name: full[name] for name in wanted} == wanted
    for name, value in lonely.items():
        assert name.startswith("Player") or value == (FAR if "distance" in name or "steps" in name else 0), name


@given(
    st.lists(st.sampled_from(["Ball", "Bat", "Bat2", "Ball.y", "Bat.dx", "Bat3.x", "Player.dy"]), min_size=1),
    st.integers(0, 1000),
)
def test_nothing_that_is_left_out_shows(without, seed):
    first, second = np.random.default_rng(seed).uniform(-1, 1, (2, 4, 25)).astype(np.float32)
    first[:, ::5], second[:, ::5] = first[:, ::5] > -0.5, second[:, ::5] > -0.5
    changed = np.where(removed_entries(SCHEMA, without), second, first)
    for kind, options in KINDS.items():
        pruned = PrunedFeatures(SPACE, kind, {"schema": SCHEMA, **options}, without)
        assert torch.equal(*(pruned(torch.from_numpy(own)) for own in (first, changed)))
        assert not torch.equal(*(pruned(torch.from_numpy(own)) for own in (first, second)))
    np.testing.assert_array_equal(*map(Vocabulary(SCHEMA, without), (first, changed)))


def test_offsets_count_from_the_class_in_the_players_role_wherever_it_stands():
    schema = SlotSchema([ObjectClass("Ball"), ObjectClass("Bat", 3), ObjectClass("Frog", role="player")])
    space, vector = VectorEncoder(schema).space, np.roll(SCENE, -5)
    for kind, options in KINDS.items():
        first, last = kind(SPACE, SCHEMA, **options), kind(space, schema, **options)
        wanted = dict(zip((own.name for own in first.inputs), first(torch.from_numpy(SCENE))[0].tolist(), strict=True))
        names = (own.name.replace("Frog", "Player") for own in last.inputs)
        assert dict(zip(names, last(torch.from_numpy(vector))[0].tolist(), strict=True)) == pytest.approx(
            wanted, abs=1e-4
        )
    np.testing.assert_array_equal(Vocabulary(schema)(vector), Vocabulary(SCHEMA)(SCENE))
    np.testing.assert_array_equal(SetEncoder(schema).summarize(vector), SetEncoder(SCHEMA).summarize(SCENE))


@pytest.mark.parametrize(
    ("algorithm", "without"), [("set-q", "Player"), ("dueling-dqn", "Player"), ("set-q", "Ghost.x")]
)
def test_the_scenery_does_not_give_away_what_is_left_out(tmp_path, algorithm, without):
    features = ("present", "x", "y", "scenery")
    options = {"algorithm": algorithm, "features": features, "steps": 8, "envs": 1, "progress": False}
    train_agent("MsPacman", tmp_path, without=[without], **options)
    agent, env = load_agent(tmp_path), InterventionWrapper(make_env("MsPacman", source="ram", features=features))
    seen = vectors(env, 70)[-1]
    moved = env.intervene(shift={without.partition(".")[0]: (12, 0)})
    assert (seen != moved)[agent.schema.slot_entries :].any() or without != "Player"
    assert agent.without == (without, "Scenery")
    np.testing.assert_array_equal(agent.action_values(seen), agent.action_values(moved))


def test_a_derived_concept_goes_alone():
    options = {"schema": SCHEMA, "intercepts": True}
    whole, pruned = (
        RelativeFeatures(SPACE, **options),
        PrunedFeatures(SPACE, RelativeFeatures, options, ["Ball.miss_y"]),
    )
    differs = (whole(torch.from_numpy(SCENE)) != pruned(torch.from_numpy(SCENE)))[0]
    assert [own.concept for own, gone in zip(whole.inputs, differs, strict=True) if gone] == ["Ball.miss_y"] * 3


def test_an_agent_without_a_class_takes_the_default_vector_and_ignores_it(tmp_path, capsys):
    train_agent("Boxing", tmp_path, without=["Enemy"], steps=40, **SMALL)
    env = make_env("Boxing", source="ram")
    agent, seen = load_agent(tmp_path, env=env), vectors(env, 20)
    moved = seen.copy()
    moved[:, 7] = -0.9  # Above the player, where the game's usual mirror would turn the ring over.
    np.testing.assert_array_equal(agent.action_values(seen), agent.action_values(moved))
    run_command(["agent", "concepts", str(tmp_path), "--json"])
    for own in json.loads(capsys.readouterr().out)["inputs"]:
        assert own["left_out"] == own["name"].startswith("Enemy.")


@pytest.mark.parametrize(
    ("without", "message"),
    [
        (["enemy"], "Did you mean Enemy"),
        (["Ball.present"], "whole of Ball"),
        (["Player", "Ball", "Enemy"], "see nothing"),
    ],
)
def test_bad_names_are_refused_before_anything_is_written(tmp_path, without, message):
    with pytest.raises(ValueError, match=message):
        train_agent("Pong", tmp_path / "agent", without=without, steps=8, **SMALL)
    assert not (tmp_path / "agent").exists()
