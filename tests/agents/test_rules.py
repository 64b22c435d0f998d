"""Trees: how they are fitted, printed, stored and played."""

import json
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, vectors

from ocperception import SlotSchema, make_env
from ocperception.agents import distill_agent, explain_decision, input_names, load_agent
from ocperception.agents.rules.fitting import fit_tree
from ocperception.agents.rules.polishing import polish
from ocperception.agents.rules.tree import Tree
from ocperception.agents.rules.vocabulary import Vocabulary
from ocperception.cli import run_command
from ocperception.formats.files import FormatError

QUICK = {"rounds": 2, "episodes": 1, "max_steps": 150, "progress": False}


@pytest.fixture(scope="module")
def boxer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    distill_agent("Boxing", folder, leaves=12, without=["Player.dx"], **QUICK)
    return folder


@settings(max_examples=20)
@given(st.integers(2, 12), st.integers(0, 1000))
def test_a_fitted_tree_keeps_its_budget_and_has_no_idle_split(leaves, seed):
    rng = np.random.default_rng(seed)
    concepts = rng.normal(size=(400, 3)).astype(np.float32)
    values = concepts @ rng.normal(size=(3, 4))
    tree = fit_tree(concepts, values, leaves, seed)
    tree.check(concepts=3, actions=4)
    best, is_leaf = tree.values.argmax(axis=1), tree.column < 0
    assert tree.leaves <= leaves
    assert values[np.arange(400), best[tree.leaf_of(concepts)]].mean() >= values.mean(axis=0).max()
    assert all(
        best[low] != best[high]
        for low, high in zip(tree.low, tree.high, strict=True)
        if low > 0 and is_leaf[[low, high]].all()
    )


def test_the_one_split_goes_where_most_is_at_stake():
    concepts = np.random.default_rng(0).uniform(0, 1, (2000, 2)).astype(np.float32)
    rare = concepts[:, 1] > 0.9
    lead = np.where(rare, 1, 0.01 * np.sign(concepts[:, 0] - 0.5))
    tree = fit_tree(concepts, np.stack([lead, 0 * lead + 0.005], axis=1), 2, 0)
    assert tree.column[0] == 1 and tree.threshold[0] == pytest.approx(0.9, abs=0.01)


def test_polishing_finds_the_split_that_greedy_growth_cannot_see():
    concepts = np.random.default_rng(0).integers(0, 2, (200, 3)).astype(np.float32)
    wanted = (concepts[:, 0] != concepts[:, 1]).astype(int)
    tree = Tree(
        column=np.array([2, 1, 1, -1, -1, -1, -1]),
        threshold=np.full(7, 0.5, np.float32),
        low=np.array([1, 3, 5, -1, -1, -1, -1]),
        high=np.array([2, 4, 6, -1, -1, -1, -1]),
        values=np.eye(2)[[0, 0, 0, 0, 1, 1, 0]],
    )
    polished = polish(tree, concepts, np.eye(2)[wanted] - 1)
    assert tree.column[0] == 2 and (polished.values_of(concepts).argmax(axis=1) == wanted).all()


def test_the_printed_rules_are_what_is_played(boxer):
    agent = load_agent(boxer, env=(env := make_env("Boxing", source="ram")))
    assert 2 < agent.leaves <= 12 and (boxer / "rules.txt").read_text() == f"{agent}\n"
    assert not any("Player.dx" in own.needs for own in agent.vocabulary.inputs)
    program = compile(re.sub(r"(?m)^( +)([A-Z]+)$", r"\1action = '\2'", agent.rules), "rules", "exec")
    seen = vectors(env, 200, policy=agent)
    folded, turned = agent.mirror.fold(seen, agent.schema)
    read = []
    for row in agent.encode(folded):
        names = {"Player": SimpleNamespace(), "Enemy": SimpleNamespace()}
        for concept, value in zip(input_names(agent), row.tolist(), strict=True):
            setattr(names[concept.split(".")[0]], concept.split(".")[1], value)
        exec(program, names)
        read.append(agent.action_names.index(names["action"]))
    played = agent.predict(seen)[0]
    np.testing.assert_array_equal(agent.mirror.unfold(np.array(read), turned), played)
    assert len(set(played)) > 2 and played[50] == agent.predict(seen[50])[0] == explain_decision(agent, seen[50]).action


def test_a_tree_finds_the_rule_of_a_scripted_teacher(tmp_path):
    class Follower:
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            above = (observation[..., 5] > 0) & (observation[..., 7] < observation[..., 2])
            return np.where(above, 2, 3), None

    first, again = (distill_agent(Follower(), tmp_path / name, game="Pong", **QUICK | {"rounds": 1}) for name in "ab")
    assert first.concepts == ("Ball.offset_y",) and first.leaves == 2 and first.fingerprint == again.fingerprint


def test_the_command_on_a_crowd(tmp_path, capsys):
    command = "agent distill SpaceInvaders --rounds 1 --episodes 1 --max-steps 99 --out"
    run_command([*command.split(), str(tmp_path)])
    agent = load_agent(tmp_path)
    assert agent.rules in capsys.readouterr().out and agent.provenance["teacher"]["source"] == "ram"
    assert set(re.findall(r"(?m)^ +([A-Z]+)$", agent.rules)) <= {"FIRE", "LEFTFIRE", "RIGHTFIRE"}


def test_refusals(boxer):
    with pytest.raises(FileExistsError, match="already holds"):
        distill_agent("Boxing", boxer)
    with pytest.raises(ValueError, match="holds the teacher"):
        distill_agent(boxer, boxer, overwrite=True)
    with pytest.raises(ValueError, match="does not fit"):
        load_agent(boxer, env=make_env("Pong", source="ram"))


def test_damaged_rules_are_refused(boxer, tmp_path):
    agent = load_agent(boxer)
    with pytest.raises(ValueError, match="do not form a tree"):
        replace(agent, tree=replace(agent.tree, low=np.zeros_like(agent.tree.low)))
    path = shutil.copytree(boxer, tmp_path / "rules") / "agent.json"
    manifest = json.loads(path.read_text())
    for change, message in (({"concepts": ["Ball.spin"]}, "unknown concepts"), ({"concepts": []}, "not listed")):
        path.write_text(json.dumps(manifest | change))
        with pytest.raises(FormatError, match=message):
            load_agent(path)


def test_the_players_one_classmate_goes_by_its_slot():
    vocabulary = Vocabulary(SlotSchema({"Chicken": 2, "Car": 3}), ["Chicken1.y"])
    names = {own.name for own in vocabulary.inputs}
    assert {"Chicken2.y", "Chicken2.offset_x"} <= names and not {"Chicken.y", "Chicken2.offset_y"} & names


@pytest.mark.parametrize("name", ["rules", "without"])
def test_a_released_agent_counts_from_its_first_slot_although_a_later_one_is_the_player(name, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / "v1-concepts" / name, tmp_path / name)
    before, text = load_agent(folder), (folder / "agent.json").read_text()
    later = "Satellite" if name == "rules" else "Ball"
    (folder / "agent.json").write_text(text.replace("Player", "Paddle").replace(later, "Player"))
    after = load_agent(folder)
    seen = np.random.default_rng(0).uniform(-1, 1, (50, *after.observation_shape)).astype(np.float32)
    assert after.schema.player_slot > 0
    after.save(tmp_path / "again")
    for agent in (after, load_agent(tmp_path / "again")):
        np.testing.assert_array_equal(agent.action_values(seen), before.action_values(seen))
