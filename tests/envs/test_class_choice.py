"""`classes=`, and the twin of a bundle with classes that RAM does not name."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from stable_baselines3.common.env_util import make_vec_env
from support import needs_ram, play, vectors

from ocperception import MOCVectorWrapper, ObjectClass, RAMObjectWrapper, VecMOCWrapper, load_bundle, make_env
from ocperception.data.collect import collect_dataset
from ocperception.data.dataset import Stacks
from ocperception.evaluation.detection.scoring import evaluate_bundle
from ocperception.evaluation.layers.plays import PlaySettings
from ocperception.evaluation.layers.scoring import score_play
from ocperception.evaluation.twins import compare_twins


def test_the_twin_lacks_what_ram_does_not_name(rich_pong):
    whole, named = make_env("Pong", bundle=rich_pong), make_env("Pong", bundle=rich_pong, classes="ram")
    twin = RAMObjectWrapper(named.env, bundle=rich_pong)
    assert whole.schema.class_names == ("Player", "Ball", "Enemy")
    assert twin.schema == named.schema == whole.schema.with_classes(whole.schema.classes[:2])
    counts = compare_twins(named, twin, None, 0, 60)
    assert counts["same"] > 0.95 * counts["objects"]
    with pytest.raises(ValueError, match="classes='ram'"):
        compare_twins(whole, twin, None, 0, 1)
    with pytest.raises(ValueError, match="does not name Enemy"):
        make_env("Pong", source="ram", bundle=rich_pong, classes=["Enemy"])


@needs_ram
def test_a_class_that_the_shipped_bundle_lacks_is_refused_although_the_game_has_it(monkeypatch):
    whole = load_bundle("Seaquest")
    kinds = [kind for kind in whole.schema.classes if kind.name != "Shark"]
    lacking = replace(whole, spec=whole.spec.with_classes(kinds))
    monkeypatch.setattr("ocperception.envs.wrappers.twin_choice.bundle_for", lambda *_: lacking)
    with pytest.raises(ValueError, match=r"has no class Shark\. Its classes are Player, "):
        make_env("Seaquest", source="ram", classes=["Shark"])


@needs_ram
@pytest.mark.filterwarnings("ignore:The RAM objects")
def test_the_twin_takes_more_slots_than_the_bundle_has():
    info = play(make_env("YarsRevenge", source="ram", classes=[ObjectClass("Shield_Block", 128)]), 3)[-1][1]
    assert len(info["objects"]) > 64 and not info["objects_overflow"]


def test_classes_that_are_left_out_change_nothing_else():
    whole, some = (play(make_env("SpaceInvaders", classes=own), 150) for own in ("all", ["Bullet", "Player"]))
    for (vector, info), (short, own) in zip(whole, some, strict=True):
        assert np.array_equal(short, np.r_[vector[20:35], vector[:5]])
        assert own["objects_health"] == info["objects_health"] and not own["objects_overflow"]
        assert set(own["objects"].labels) <= {"Bullet", "Player"}


@pytest.mark.parametrize("source", ["pixels", "ram"])
def test_listed_classes_may_be_optional_or_resized_and_are_recorded(source):
    classes = ["Pill", ObjectClass("Ghost", 2, hold=1)]
    env = make_env("MsPacman", source=source, classes=classes)
    assert env.schema.class_names == ("Pill", "Ghost") and env.schema.classes[1] == classes[1]
    assert set(play(env, 20)[-1][1]["objects"].labels) == {"Pill", "Ghost"}
    assert gym.make(EnvSpec.from_json(env.spec.to_json())).schema == env.schema
    assert make_env("MsPacman", source=source, classes=["Ghost"], include=["Pill"]).schema.class_names[1] == "Pill"


def test_vector_wrappers_take_them_too():
    wanted = vectors(make_env("Boxing", classes=["Enemy"]), 0)
    batch = MOCVectorWrapper(gym.make_vec("ALE/Boxing-v5", 2, "sync"), classes=["Enemy"])
    for first in (batch.reset(seed=0)[0], VecMOCWrapper(make_vec_env("ALE/Boxing-v5", 2), classes=["Enemy"]).reset()):
        assert np.array_equal(first, np.tile(wanted, (2, 1)))


@pytest.mark.parametrize(
    ("classes", "message"),
    [("Ball", "must be 'all'"), ([], "must be 'all'"), ([3], "must be 'all'"), (["Puck"], "no class Puck")],
)
def test_bad_choices_are_refused(classes, message):
    for source in ("pixels", "ram"):
        with pytest.raises(ValueError, match=message):
            make_env("Pong", source=source, classes=classes)


def test_ram_judges_only_the_classes_that_it_names(rich_pong, tmp_path, monkeypatch):
    monkeypatch.setattr("ocperception.evaluation.layers.scoring.is_built", lambda: False)
    played = score_play(rich_pong, PlaySettings(frames=20, search_steps=0), device="cpu").scores
    assert set(played["class_f_scores"]) == {"Player", "Ball"} and played["overall"]["precision"] > 90
    collect_dataset("Pong", tmp_path, {"test": 20}, search_steps=0, progress=False)
    scores = evaluate_bundle(load_bundle(rich_pong), Stacks(tmp_path, "test"))
    assert set(scores["classes"]) == set(scores["class_f_scores"]) == {"Player", "Ball"}
