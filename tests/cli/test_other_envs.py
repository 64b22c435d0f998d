"""An env that only renders, and whose shapes turn, through the commands."""

import json
from contextlib import closing
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from support import TINY_MODEL
from toy_game import ENV_ID as TOY_ID
from turning_game import ENV_ID, truth

from ocperception import Detections, MOCObjectWrapper, make_env
from ocperception.agents import load_agent
from ocperception.cli import main
from ocperception.data.collect import SPLIT_SIZES
from ocperception.data.sources.kinds import open_footage
from ocperception.envs.make import make_frame_env
from ocperception.evaluation.detection.own_truth import score_against
from ocperception.motion.sources import Shapes
from ocperception.training import TrainSettings, train_bundle


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    out = tmp_path_factory.mktemp("sledge") / "bundle"
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(SPLIT_SIZES, "default", {"train": 200, "test": 20})
        train_bundle(ENV_ID, out, TrainSettings(steps=400, space=TINY_MODEL), progress=False)
    return str(out)


def run(capsys, *words):
    main([*map(str, words), "--json"])
    return json.loads(capsys.readouterr().out)


def test_touching_long_and_still_shapes_are_found_and_hills_are_not(bundle, capsys):
    scores = run(capsys, "evaluate", bundle, "--truth", "turning_game:truth", "--frames", 100)
    assert scores["named"]["Player"] == "Sledge" and sorted(scores["named"].values()) == ["Flag", "Mast", "Sledge"]
    assert min(scores["class_f_scores"].values()) > 90 and min(scores["tightness"].values()) > 60
    assert (scores["frames"], scores["labels_read"]) == (100, 60)


def test_what_the_truth_lacks_is_false_and_what_it_adds_is_missed(bundle):
    def other(env):
        return Detections([*truth(env).boxes[:2], (80, 2, 90, 12)], ["Player", "Mast", "Sun"])

    scores = score_against(make_env(ENV_ID, bundle=bundle), other, 20)
    assert sorted(scores["class_f_scores"].values())[:2] == [0, 0] and scores["class_f_score"] <= 50
    assert list(scores["named"].values()) == ["Mast"]
    with pytest.raises(ValueError, match=r"must return ocperception\.Detections"):
        score_against(make_env(ENV_ID, bundle=bundle), lambda env: [], 20)
    with pytest.raises(ValueError, match="No true object meets a found one"):
        score_against(make_env(ENV_ID, bundle=bundle), lambda env: Detections([(0, 0, 1, 1)], ["Sledge"]), 20)


def test_the_bundle_of_another_env_is_warned_of(bundle, monkeypatch):
    monkeypatch.setitem(gym.registry, "Other-v0", replace(gym.spec(ENV_ID), id="Other-v0"))
    with pytest.warns(UserWarning, match=f"made for {ENV_ID}, not for Other-v0"):
        make_env("Other-v0", bundle=bundle)


def test_the_default_vector_has_the_angle_and_the_spin(bundle):
    env = make_env(f"turning_game:{ENV_ID}", bundle=bundle)
    (mast,) = env.bundle.spec.readings.turning
    angle, spin = (env.schema.feature_names.index(f"{mast}.{own}") for own in ("angle", "spin"))
    for seed in range(4):
        assert env.reset(seed=seed)[0][spin] == 0
        for _ in range(4):
            before, vector = env.unwrapped.angle, env.step(seed % 2)[0]
            assert vector[angle] == pytest.approx(env.unwrapped.angle, abs=0.015)
            assert vector[spin] / 10 == pytest.approx(env.unwrapped.angle - before, abs=0.012)


def test_an_agent_is_trained_recorded_and_timed(bundle, tmp_path, capsys):
    agent = tmp_path / "agent"
    run(capsys, "--import", "turning_game", "agent", "train", ENV_ID, "--bundle", bundle, "--out", agent, "--steps", 40)
    assert load_agent(agent).provenance["command"].startswith("ocperception --import turning_game agent train")
    vector = load_agent(agent).make_env().reset(seed=0)[0]
    assert np.array_equal(vector, make_env(ENV_ID, bundle=bundle).reset(seed=0)[0])
    timed = run(capsys, "bench", bundle, "--agent", agent, "--steps", 2, "--rounds", 1, "--brief")["benchmarks"][0]
    assert list(timed["variants"]) == ["bare env", "MOCObjectWrapper"]
    main(["record", ENV_ID, "--agent", str(agent), "--steps", "3", "--out", str(tmp_path / "play.gif")])
    assert (tmp_path / "play.gif").read_bytes().startswith(b"GIF")


def test_an_algorithm_of_sb3_needs_no_lives(bundle, tmp_path, capsys):
    words = "--algorithm", "dqn", "--steps", 8, "--envs", 1, "--out", tmp_path
    run(capsys, "agent", "train", ENV_ID, "--bundle", bundle, *words)
    main(["agent", "explain", str(tmp_path), "--steps", "2", "--out", str(tmp_path / "why.html")])
    assert "action 1" in (tmp_path / "why.html").read_text()


def test_sparks_that_happen_to_meet_are_no_objects():
    env, rng = make_frame_env(ENV_ID), np.random.default_rng(0)
    frames = np.array([env.reset(seed=seed)[0] for seed in range(12)])
    for frame in frames:
        frame[rng.integers(8, size=6), rng.integers(96, size=6)] = (255, 0, 0)
    frames[0, :2, :2] = (255, 0, 0)
    source = Shapes()
    source.fit(frames)
    assert {len(source.objects(frame)[1]) for frame in frames} == {3}


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (f"record {ENV_ID}", "ocperception train ID"),
        ("record Nothing-v0", "--import MODULE"),
        (f"agent train {ENV_ID} --frame-skip 2", "Only ALE games have a frame skip"),
        (f"agent benchmark {ENV_ID} --out x", "needs Atari's emulator"),
    ],
)
def test_what_cannot_work_says_why(words, advice, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main(words.split())
    assert advice in capsys.readouterr().err


def test_frames_of_another_size_are_refused_with_the_cause(bundle):
    with pytest.raises(ValueError, match="A bundle reads frames of one size"):
        MOCObjectWrapper(gym.make(TOY_ID), bundle)


def test_an_ale_id_may_name_its_module():
    with closing(open_footage("ale_py:ALE/Pong-v5", labels=False)) as footage:
        assert footage.name == "Pong"
