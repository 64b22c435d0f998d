from dataclasses import replace

import numpy as np
import pytest
from support import play

from ocperception import Detections, RAMObjectWrapper, load_bundle, make_env
from ocperception.agents import load_agent, train_agent
from ocperception.evaluation.twins import compare_twins, count_agreement

pytestmark = pytest.mark.filterwarnings("ignore:The RAM objects")


def same_slot_share(game, slot_order=None, **ram_options):
    pixels = make_env(game, classes="ram", slot_order=slot_order)
    ram = RAMObjectWrapper(pixels.env, slot_order=slot_order, **ram_options)
    counts = compare_twins(pixels, ram, None, seed=7, max_steps=150)
    assert counts["seen"] > 500
    return counts["same"] / counts["seen"]


def test_the_counts_of_a_worked_case():
    def cars(xs, slots):
        return Detections([(x, 0, x + 2, 2) for x in xs], ["Car"] * len(xs), slots=slots)

    counts = count_agreement(cars([10, 50, 90, 130], [0, 1, 2, 3]), cars([14, 90, 135], [0, 1, 3]))
    assert counts == {"objects": 4, "seen": 2, "filled": 3, "same": 1}


@pytest.mark.parametrize("game", ["SpaceInvaders", "Freeway"])
def test_twins_come_back_to_the_same_order_after_misses(game):
    if game == "Freeway":
        pytest.importorskip("ocatari")
    assert same_slot_share(game, dropout=0.02) > 0.9 > same_slot_share(game, "arrival", dropout=0.02)


@pytest.mark.parametrize("game", ["AirRaid", "Carnival", "MsPacman", "Riverraid", "SpaceInvaders"])
def test_shipped_agents_play_alike_in_both_orders(game):
    agent = load_agent(game)
    by_arrival, by_position = (
        np.array([vector for vector, _ in play(make_env(game, source="ram", slot_order=order), 120)])
        for order in ("arrival", "position")
    )
    assert not np.array_equal(by_arrival, by_position)
    assert np.array_equal(agent.action_values(by_arrival), agent.action_values(by_position))


@pytest.mark.parametrize("source", ["ram", "pixels"])
def test_the_shared_classes_are_those_that_both_sources_fill(source, tmp_path):
    pong = load_bundle("Pong")
    made = pong.provenance | {"examples": pong.provenance["examples"] | {"Ball": 0}}
    replace(pong, spec=replace(pong.spec, unnamed=("Enemy",)), provenance=made).save(tmp_path)
    assert make_env("Pong", source=source, bundle=tmp_path, classes="ram").schema.class_names == ("Player", "Ball")
    env = make_env("Pong", source=source, bundle=tmp_path, classes="shared")
    assert env.schema.class_names == ("Player",) and play(env, 30)[-1][1]["objects"].labels.tolist() == ["Player"]
    options = {"source": source, "bundle": tmp_path, "classes": "shared", "steps": 8, "progress": False}
    assert train_agent("Pong", tmp_path / "agent", algorithm="set-q", **options).schema == env.schema
