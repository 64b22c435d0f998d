import json
import shutil
import warnings
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv
from support import play

from ocperception import MOCVectorWrapper, PerceptionWarning, VecMOCWrapper, load_bundle, make_env
from ocperception.formats.store import shipped

DAMAGE_BYTE, RUINS = 27, (11, 12)
FAULTS = {
    "BGR": lambda frame: frame[..., ::-1],
    "darkened": lambda frame: frame // 2,
    "blank": np.zeros_like,
    "red boxer": lambda frame: np.where((frame == 214).all(axis=2, keepdims=True), np.uint8([200, 40, 40]), frame),
}


def showing(fault):
    return lambda env: gym.wrappers.TransformObservation(env, fault, None)


@pytest.fixture
def uncalibrated(tmp_path):
    folder = shutil.copytree(shipped("bundle")["Boxing"], tmp_path / "boxing")
    manifest = json.loads((folder / "bundle.json").read_text())
    del manifest["calibration"]
    manifest["format_version"] = 2
    (folder / "bundle.json").write_text(json.dumps(manifest))
    return folder


@pytest.mark.parametrize(
    ("game", "fault"),
    [("Pong", "blank"), ("MsPacman", "BGR"), ("AirRaid", "darkened"), ("Tennis", "darkened"), ("Boxing", "red boxer")],
)
def test_frames_that_do_not_match_give_one_warning(game, fault):
    env = make_env(game, wrappers=[showing(FAULTS[fault])])
    with pytest.warns(PerceptionWarning, match=f"no longer match the {game} bundle.*adapt") as caught:
        healths = [info["objects_health"] for _, info in play(env, 200)]
        warned = len(caught)
        play(env, 200, seed=1)
    assert warned == len(caught) == 1 and 0 <= healths[-1] < 0.5 and type(healths[-1]) is float


@pytest.mark.parametrize("game", ["AirRaid", "Boxing", "Asteroids"])
def test_bgr_order_is_named_though_the_objects_are_found_or_the_frame_is_nearly_black(game):
    with pytest.warns(PerceptionWarning, match="BGR order"):
        play(make_env(game, wrappers=[showing(FAULTS["BGR"])]), 130)


@pytest.mark.filterwarnings("error::UserWarning")
def test_air_raids_ruins_bring_no_warning():
    env, healths = make_env("AirRaid"), []
    env.reset(seed=0)
    for _ in range(200):
        for building, damage in enumerate(RUINS):
            env.unwrapped.ale.setRAM(DAMAGE_BYTE + building, damage)
        healths.append(env.step(0)[4]["objects_health"])
    assert 0.5 < np.mean(healths[100:]) < 0.8


def test_a_bundle_without_a_calibration_is_watched_too(uncalibrated):
    with warnings.catch_warnings(action="error"):
        assert play(make_env("Boxing", bundle=uncalibrated), 200)[-1][1]["objects_health"] > 0.5
    with pytest.warns(PerceptionWarning):
        play(make_env("Boxing", bundle=uncalibrated, wrappers=[showing(FAULTS["red boxer"])]), 200)


def test_a_crowd_of_players_is_no_player():
    def crowd(frame):
        return np.maximum.reduce([np.roll(frame * (frame == 214), 50 * copy, axis=1) for copy in range(3)] + [frame])

    with pytest.warns(PerceptionWarning, match="no Player"):
        env = make_env("Boxing", wrappers=[showing(crowd)])
        env.reset(seed=0)
        for _ in range(200):
            env.step(0)


def test_health_falls_when_what_moves_is_missing_but_not_when_it_is_left_out_on_purpose(tmp_path):
    bundle = load_bundle("Freeway")
    car, weights = bundle.ridge.names.index("Car"), bundle.ridge.weights.copy()
    weights[[car, -1]] = weights[[-1, car]]  # Cars become rejects.
    limits = replace(bundle.calibration, constant=(), colors={}, doubt=(2.0,) * len(weights))
    replace(bundle, ridge=replace(bundle.ridge, weights=weights), calibration=limits).save(tmp_path)
    with pytest.warns(PerceptionWarning, match="of what moves on the screen is not in the vector"):
        play(make_env("Freeway", bundle=tmp_path), 250)
    assert min(info["objects_health"] for _, info in play(make_env("Freeway", classes=["Chicken"]), 250)) > 0.8


def test_short_episodes_add_up():
    env = make_env("Pong", wrappers=[showing(FAULTS["blank"])])
    with pytest.warns(PerceptionWarning, match="found no known object"):
        for _ in range(10):
            env.reset()
            for _ in range(20):
                env.step(0)


def test_a_snapshot_covers_the_health():
    env = make_env("Boxing", wrappers=[showing(FAULTS["red boxer"])])
    play(env, 10)
    snapshot = env.clone_state()
    first = [env.step(0)[4]["objects_health"] for _ in range(60)]
    env.restore_state(snapshot)
    assert [env.step(0)[4]["objects_health"] for _ in range(60)] == first and first[0] > first[-1]


@pytest.mark.parametrize("kind", ["gymnasium", "sb3"])
def test_a_vector_wrapper_names_the_env_that_fails(kind):
    makers = [lambda: gym.make("ALE/Pong-v5"), lambda: showing(FAULTS["blank"])(gym.make("ALE/Pong-v5"))]
    envs = VecMOCWrapper(DummyVecEnv(makers)) if kind == "sb3" else MOCVectorWrapper(gym.vector.SyncVectorEnv(makers))
    envs.reset()
    with pytest.warns(PerceptionWarning, match="env 1 ") as caught:
        infos = [envs.step(np.zeros(2, int))[-1] for _ in range(200)][-1]
    healths = [info["objects_health"] for info in infos] if kind == "sb3" else infos["objects_health"]
    assert len(caught) == 1 and healths[0] > 0.5 > healths[1]


def test_an_encoding_that_resembles_no_example_gets_no_confident_name():
    bundle, boxes, scores = load_bundle("Pong"), np.float32([[70, 100, 74, 104]]), np.ones(1, np.float32)
    known = bundle.ridge.examples[0]
    noise = np.random.default_rng(0).normal(size=known.shape)
    encodings = np.float32([known + distance * noise / np.linalg.norm(noise) for distance in np.linspace(0, 2, 100)])
    given = [bundle.classifier.label((boxes, scores, own[None])).scores.sum() for own in encodings]
    assert given[0] == 1 and given[-1] == 0 and given == sorted(given, reverse=True)
    assert {score for score in given if 0 < score < 1} == {score for score in given if 0 < score < 0.5} != set()


def test_a_calibration_that_does_not_fit_is_refused(uncalibrated):
    manifest = json.loads((uncalibrated / "bundle.json").read_text())
    manifest["calibration"] = {
        "doubt": [0.2],
        "unknown": [0.4],
        "strange_share": 0.2,
        "most_objects": 4,
        "constant": [],
    }
    (uncalibrated / "bundle.json").write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match="calibration does not fit"):
        load_bundle(uncalibrated)
