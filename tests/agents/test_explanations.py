"""Explanations say what the agent really does."""

import json
import re

import numpy as np
import pytest
from stable_baselines3 import PPO
from support import ROOT, needs_contrib, vectors

from ocperception import Detections, ObjectWrapper, SlotSchema, make_env
from ocperception.agents import InterventionWrapper, explain_agent, explain_decision, input_names, load_agent
from ocperception.agents.concepts.dependence import compare
from ocperception.cli import run_command
from ocperception.evaluation.rollout.driver import play_episode
from ocperception.evaluation.rollout.episodes import Episode
from ocperception.formats.store import shipped

V1_AGENTS = ROOT / "tests" / "fixtures" / "v1" / "agents"


@pytest.fixture(scope="module")
def pong():
    return make_env("Pong", source="ram")


@pytest.fixture(scope="module")
def rally(pong):
    """Vectors with all three objects in view."""
    seen = vectors(pong, 200, policy=load_agent("Pong"))
    return seen[seen[:, ::5].all(axis=1)][::6]


def without_slot(vector, schema, slot):
    return vector * np.repeat(np.array(schema.slot_names) != slot, len(schema.features))


class Follower:
    """Steers towards the ball, whatever else there is."""

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return np.where(observation[..., 7] < observation[..., 2], 2, 3), None


def test_an_ignored_class_gets_no_weight(pong, rally):
    for vector in rally:
        decision = explain_decision(Follower(), vector, schema=pong.schema)
        assert decision.objects["Enemy"] == 0 and all(own.slot != "Enemy" for own in decision.counterfactuals)
        assert {name for name, weight in decision.concepts.items() if weight} <= {"Ball.y", "Player.y"}
    assert np.mean([explain_decision("Pong", vector).objects["Enemy"] for vector in rally[:3]]) > 0.01


@pytest.mark.parametrize(("game", "margin"), [("Pong", 0.1), ("SpaceInvaders", 0.2)])
def test_hiding_the_top_object_changes_the_action_more_often_than_hiding_another(game, margin):
    agent, top, others = load_agent(game), [], []
    for vector in vectors(make_env(game, source="ram"), 400, policy=agent)[40 :: 3 if game == "Pong" else 12]:
        decision = explain_decision(agent, vector)
        hidden = np.array([without_slot(vector, agent.schema, slot) for slot in decision.objects])
        first, *rest = agent.predict(hidden)[0] != decision.action
        if rest:
            top.append(first)
            others.append(np.mean(rest))
    assert np.mean(top) > np.mean(others) + margin


def test_counterfactuals_come_true_in_the_env():
    """Boxing's agent has a mirror, which some of the changes turn."""
    agent, env, checked = load_agent("Boxing"), InterventionWrapper(make_env("Boxing", source="ram")), 0
    vector, _ = env.reset(seed=0)
    for _ in range(25):
        decision = explain_decision(agent, vector)
        np.testing.assert_allclose(decision.values, agent.action_values(vector), atol=1e-3)
        for change in decision.counterfactuals:
            if change.feature in ("x", "y", "present"):
                shift = {change.slot: (change.amount, 0) if change.feature == "x" else (0, change.amount)}
                changed = env.intervene(**{"hide": [change.slot]} if change.feature == "present" else {"shift": shift})
                if abs(changed[2] - changed[7]) > 1e-5:  # Level boxers turn the mirror by a rounding error.
                    assert agent.predict(changed)[0] == change.action != decision.action
                    checked += 1
        env.intervene()
        vector = env.step(decision.action)[0]
    assert checked > 50


@pytest.mark.parametrize("kind", ["sb3", "ppo", pytest.param("qr-dqn", marks=needs_contrib)])
def test_other_algorithms(kind, pong, rally):
    agent = PPO("MlpPolicy", pong, seed=0, device="cpu") if kind == "sb3" else load_agent(V1_AGENTS / kind)
    decisions = [explain_decision(agent, vector, schema=pong.schema) for vector in rally[:4]]
    assert [own.action for own in decisions] == agent.predict(rally[:4], deterministic=True)[0].tolist()
    assert all(min(own.objects.values()) > 0 for own in decisions) and "Concept" in str(decisions[0])
    read = {name.partition(":")[0] for name in input_names(agent, schema=pong.schema)}
    assert set(decisions[0].concepts) == {name for name in read if not name.endswith(".present")}


@pytest.mark.parametrize("name", [name for name in shipped("agent") if name.partition("-")[0] in shipped("bundle")])
def test_each_card_is_about_the_agent_beside_it(name):
    card, agent = (shipped("agent")[name] / "AGENT_CARD.md").read_text(encoding="utf-8"), load_agent(name)
    assert agent.fingerprint in card and all(f"| {kind} " in card for kind in agent.schema.class_names)


# One episode, so three standard deviations below the means in docs/results/concepts.md.
@pytest.mark.parametrize(("name", "least"), [("Pong-aligned", 13), ("Pong-rules", 5)])
def test_the_corrected_agents_ignore_the_enemy_and_win_from_pixels(name, least, rally):
    env = make_env("Pong")
    agent = load_agent(name, env=env)
    for vector in rally[:8]:
        decision = explain_decision(agent, vector)
        assert decision.objects["Enemy"] == 0
        assert not any(weight for concept, weight in decision.concepts.items() if concept.startswith("Enemy"))
    assert getattr(agent, "leaves", 0) <= 32 and play_episode(env, agent, 4242).score >= least


def test_refusals(pong, rally):
    with pytest.raises(ValueError, match="15 finite numbers"):
        explain_decision("Pong", rally)
    with pytest.raises(ValueError, match=r"schema=env\.schema"):
        explain_decision(Follower(), rally[0])
    with pytest.raises(ValueError, match="does not fit"):
        explain_agent("Boxing", pong)
    with pytest.raises(ValueError, match="Pass the env"):
        explain_agent(Follower())
    assert explain_decision("Pong", np.zeros(15)).objects == {}


def test_only_a_class_that_is_used_changes_the_return(pong):
    returns = explain_agent(Follower(), pong, steps=0, episodes=1, max_steps=250, progress=False).summary["returns"]
    assert returns["without"]["Enemy"]["verdict"] == "none"
    assert returns["without"]["Ball"]["mean"] < returns["whole"]["mean"]
    assert returns["without"]["Enemy"]["actions_changed"] == 0 < returns["without"]["Ball"]["actions_changed"]
    assert 0 < returns["noise_floor"] < returns["without"]["Ball"]["actions_changed"]


def test_an_equal_return_is_not_taken_for_no_effect(pong):
    returns = explain_agent("Pong", pong, steps=0, episodes=1, max_steps=10, progress=False).summary["returns"]
    assert returns["without"]["Player"]["change"] == 0
    assert [returns["without"][name]["verdict"] for name in ("Player", "Ball")] == ["untested", "unseen"]


def test_a_set_agents_concepts_are_whole_classes_and_the_scenery():
    agent = load_agent(V1_AGENTS.parents[1] / "v1-set-q")
    explanation = explain_agent(agent, steps=1, skip=60, episodes=1, max_steps=40, progress=False)
    concepts, hidden = explanation.decisions[0].concepts, explanation.summary["returns"]["without"]
    assert concepts["Alien.x"] > 0 and concepts["Scenery"] > 0 == concepts["Shield.x"] and "Alien2.x" not in concepts
    assert len(explanation.decisions[0].objects) > 36
    assert hidden["Shield"]["verdict"] == "none" and hidden["Scenery"]["actions_changed"] is not None


def test_the_top_object_also_matters_most_by_a_measure_that_the_ranking_does_not_use(rally):
    """Each object takes the entries that it has in another step."""
    agent, changes = load_agent("Pong"), []
    for vector in rally:
        decision = explain_decision(agent, vector)
        top, *_, last = (without_slot(np.ones(15), agent.schema, slot) > 0 for slot in decision.objects)
        swapped = (np.where(kept, vector, rally) for kept in (top, last))
        changes.append([np.mean(agent.predict(own)[0] != decision.action) for own in swapped])
    assert np.mean(changes, axis=0) @ (1, -1) > 0


@pytest.mark.parametrize(
    ("after", "verdict"),
    [([1, 2, 3], "unclear"), ([-9, -9, -8], "needed"), ([9, 9, 11], "harmful"), ([-9, 2, 4], "unclear")],
)
def test_verdicts(after, verdict):
    whole, hidden = ([Episode(score, 100, False) for score in scores] for scores in ([1, 2, 3], after))
    assert compare(whole, hidden)["verdict"] == verdict


def page_data(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', path.read_text(encoding="utf-8"))[1])


def test_the_command_writes_a_page_that_stands_alone(tmp_path, capsys):
    page, card = tmp_path / "page.html", tmp_path / "card.md"
    options = "--steps 4 --skip 30 --episodes 1 --max-steps 5 --hide Enemy --json"
    words = ["agent", "explain", "Pong", *options.split()]
    run_command([*words, "--out", str(page), "--card", str(card), "--plot", str(tmp_path / "plot.svg")])
    summary, data = json.loads(capsys.readouterr().out), page_data(page)
    assert [own["step"] for own in data["moments"]] == [30, 31, 32, 33] and data["actions"][2] == "RIGHT"
    assert summary["classes"]["Enemy"] == 0 < summary["classes"]["Ball"]
    assert summary["importance"]["Ball"] > summary["noise_floor"] > 0 and "Enemy" not in summary["importance"]
    assert "Noise floor" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert not re.search(r"https?:|\bsrc=|\bhref=", page.read_text(encoding="utf-8"))
    assert "--refine" in card.read_text(encoding="utf-8")
    with pytest.raises(FileExistsError, match="--overwrite"):
        run_command([*words, "--out", str(page)])


def test_names_stay_text_in_the_page(pong, tmp_path):
    name = "</script><b>__DATA__"
    schema = SlotSchema({name: 1, "Ball": 1})
    env = ObjectWrapper(pong.env, lambda frame: Detections([[1, 2, 3, 4]], [name]), schema)
    explain_agent(Follower(), env, steps=1, episodes=1, max_steps=1, progress=False).save(tmp_path / "page.html")
    assert not re.search("<b>|innerHTML|outerHTML|insertAdjacentHTML", (tmp_path / "page.html").read_text("utf-8"))
    assert page_data(tmp_path / "page.html")["moments"][0]["objects"][0][0] == name


@pytest.mark.parametrize(("flag", "name"), [("--out", "figure.svg"), ("--out", "figure.PDF"), ("--card", "card.pdf")])
def test_the_command_writes_no_file_under_another_formats_name(tmp_path, monkeypatch, flag, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=r"Name it (figure\.html|card\.md)"):
        run_command(["agent", "explain", "Pong", flag, name])
    assert not any(tmp_path.iterdir())


def test_a_page_is_not_saved_under_another_formats_name(pong, tmp_path):
    with pytest.raises(ValueError, match=r"Name it figure\.html"):
        explain_agent("Pong", pong, steps=1, episodes=0, progress=False).save(tmp_path / "figure.pdf")
    assert not any(tmp_path.iterdir())


def test_a_class_named_scenery_and_the_scenery_get_a_row_each(pong):
    class Looker:
        """Acts on the class's presence, and never on the cells."""

        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            return observation[..., 1].astype(int), None

    schema = SlotSchema({"Player": 1, "Scenery": 1}, features=("present", "scenery"))
    env = ObjectWrapper(pong.env, lambda frame: Detections([[1, 2, 3, 4]], ["Scenery"]), schema)
    rows = explain_agent(Looker(), env, steps=0, episodes=1, max_steps=3, progress=False).summary["returns"]["without"]
    assert {name: row["actions_changed"] for name, row in rows.items()} == {
        "Player": None,
        "Scenery": 1,
        "Scenery.cells": 0,
    }
    vector, _ = InterventionWrapper(env, hide=["Scenery"]).reset(seed=0)
    assert not vector[1] and vector[2:].any()
