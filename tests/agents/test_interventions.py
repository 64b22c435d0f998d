"""Interventions and rewards by name, on the real emulator."""

import functools
import json

import gymnasium as gym
import numpy as np
import pytest
from support import play, vectors

from ocperception import Detections, ObjectWrapper, SlotSchema, make_env
from ocperception.agents import InterventionWrapper, ObjectRewardWrapper, load_agent, train_agent
from ocperception.agents.concepts.rewards import reward_record
from ocperception.agents.sb3 import progress, relearning
from ocperception.cli import run_command
from ocperception.runs.checkpoint import load_checkpoint

STEPS = 40
SMALL = {"envs": 1, "progress": False, "hyperparameters": {"buffer_size": 100}}


@pytest.fixture(scope="module")
def pong():
    return make_env("Pong")


@pytest.fixture(scope="module")
def plain(pong):
    return vectors(pong, STEPS).reshape(-1, 3, 5)


def seen(env, **changes):
    return vectors(InterventionWrapper(env, **changes), STEPS).reshape(-1, 3, 5)


def test_without_changes_nothing_changes(pong):
    for (vector, info), (own, own_info) in zip(play(pong, STEPS), play(InterventionWrapper(pong), STEPS), strict=True):
        np.testing.assert_array_equal(vector, own)
        assert info["objects"] == own_info["objects"]


def test_each_change_touches_its_own_object_alone(pong, plain):
    there = plain[:, 2, 0] > 0
    first = there.argmax()
    hidden, frozen = seen(pong, hide="Enemy"), seen(pong, freeze=["Enemy"])
    shifted, pinned = seen(pong, shift={"Enemy": (8, -21)}), seen(pong, set={"Enemy.y": 105})
    for own in (hidden, frozen, shifted, pinned):
        np.testing.assert_array_equal(own[:, :2], plain[:, :2])
    assert first > 0 and plain[there, 2, 4].any() and not hidden[:, 2].any()
    assert not frozen[:first, 2].any() and (frozen[first:, 2] == [*plain[first, 2, :3], 0, 0]).all()
    np.testing.assert_allclose(shifted[:, 2] - plain[:, 2], there[:, None] * [0, 0.1, -0.2, 0, 0], atol=1e-6)
    np.testing.assert_allclose(pinned[:, 2], plain[:, 2] * [1, 1, 0, 1, 0], atol=1e-6)


def test_the_objects_in_info_agree_with_the_vector(pong):
    inner = InterventionWrapper(pong, set={"Ball.present": 1, "Ball.x": 30, "Ball.y": 50})
    for vector, info in play(InterventionWrapper(inner, shift={"Ball": (1, 2)}, hide=["Player"]), 20):
        scale, shift = pong.schema.encoding().T[:2]
        in_pixels = (vector.reshape(-1, len(scale)) - shift) / scale
        slots, objects = dict(zip(pong.schema.features, in_pixels.T, strict=True)), info["objects"]
        centers = np.stack([slots["x"], slots["y"]], axis=1)[slots["present"] > 0]
        np.testing.assert_allclose(objects.centers, centers, atol=1e-3)
        np.testing.assert_allclose(objects.motion[:, 1], slots["dy"][objects.slots], atol=1e-3)
        assert objects.labels[0] == "Ball" and objects.centers[0].tolist() == [31, 52]


def test_one_class_comes_from_ram_and_the_rest_from_pixels():
    def blank_top(env):  # Pixels cannot show the aliens up there.
        mask = (np.arange(210) > 80)[:, None, None]
        return gym.wrappers.TransformObservation(env, lambda frame: frame * mask, env.observation_space)

    env = make_env("SpaceInvaders", wrappers=[blank_top])
    pixels, mixed = vectors(env, STEPS), vectors(InterventionWrapper(env, from_ram=["Alien"]), STEPS)
    ram = vectors(make_env("SpaceInvaders", source="ram"), STEPS)
    aliens = np.char.startswith(env.schema.feature_names, "Alien")
    np.testing.assert_array_equal(mixed, np.where(aliens, ram, pixels))
    assert (ram != pixels)[:, aliens].any()
    with pytest.raises(ValueError, match="whole classes"):
        InterventionWrapper(env, from_ram=["Alien2"])


class Stage(gym.Env):
    """A player and a crab, which turns red, before striped scenery. It is its own detector."""

    observation_space, action_space = gym.spaces.Box(0, 255, (210, 160, 3), np.uint8), gym.spaces.Discrete(1)

    def __init__(self, corners):
        self.corners = corners

    def reset(self, *, seed=None, options=None):
        self.red = 0
        return self.step(0)[::4]

    def step(self, action):
        self.red += 40
        frame = np.tile(np.arange(210, dtype=np.uint8)[:, None, None], (1, 160, 3))
        for name, (x, y) in self.corners.items():
            frame[y : y + 20, x : x + 16] = (self.red, 0, 0) if name == "Crab" else (0, 255, 0)
        return frame, 0, False, False, {}

    def detect(self, frame):
        return Detections([[x, y, x + 16, y + 20] for x, y in self.corners.values()], list(self.corners))


def staged(**corners):
    stage, features = Stage(corners), ("present", "x", "y", "red", "green", "scenery")
    return ObjectWrapper(stage, stage.detect, SlotSchema({"Player": 1, "Crab": 1}, features=features))


@pytest.mark.parametrize(
    ("changes", "corners"),
    [
        ({"hide": ["Crab"]}, {"Player": (60, 60)}),
        ({"hide": ["Player"]}, {"Crab": (80, 70)}),
        ({"shift": {"Player": (40, 20)}}, {"Player": (100, 80), "Crab": (80, 70)}),
        ({"set": {"Crab.x": 48}}, {"Player": (60, 60), "Crab": (40, 70)}),
    ],
)
def test_every_feature_is_as_if_the_game_had_been_changed(changes, corners):
    env = InterventionWrapper(staged(Player=(60, 60), Crab=(80, 70)), **changes)
    np.testing.assert_array_equal(vectors(InterventionWrapper(env), 2), vectors(staged(**corners), 2))


def test_appearance_is_frozen_and_set_with_its_object():
    env = staged(Player=(60, 60), Crab=(80, 70))
    red = env.schema.feature_names.index("Crab.red")
    assert 255 * vectors(env, 2)[:, red] == pytest.approx([40, 80, 120], abs=0.01)
    assert 255 * vectors(InterventionWrapper(env, freeze=["Crab"]), 2)[:, red] == pytest.approx([40] * 3, abs=0.01)
    assert vectors(InterventionWrapper(env, set={"Crab.red": 1}), 1)[:, red].tolist() == [1, 1]
    blank = InterventionWrapper(InterventionWrapper(env, hide=["Scenery"]), shift={"Player": (9, 9)})
    assert not vectors(blank, 1)[:, env.schema.slot_entries :].any()


def test_a_frozen_object_is_not_frozen_again_in_its_next_slot():
    def run_right(frame):
        x = int(frame[0, 0, 0]) // 2
        return Detections([[x, x, x + 8, x + 8]], ["Crab"])

    env = ObjectWrapper(Stage({"Crab": (0, 0)}), run_right, SlotSchema({"Crab": 4}, features=("present",)))
    assert vectors(env, 5).any(axis=0).sum() > 1
    assert vectors(InterventionWrapper(env, freeze=["Crab"]), 5).sum(axis=1).tolist() == [1] * 6


def test_objects_from_ram_bring_their_own_appearance_and_scenery():
    pixels, ram = (
        make_env("Pong", source=own, features=("present", "y", "red", "scenery")) for own in ("pixels", "ram")
    )
    unseen = InterventionWrapper(pixels, set={"Enemy.red": 0})
    mixed = InterventionWrapper(unseen, from_ram=["Player", "Ball", "Enemy"])
    np.testing.assert_array_equal(vectors(mixed, STEPS), wanted := vectors(ram, STEPS))
    assert wanted[:, ram.schema.feature_names.index("Enemy.red")].any()


def test_changes_start_and_end_within_an_episode_and_are_restored(pong):
    env = InterventionWrapper(pong, from_ram=["Ball"])
    before = vectors(env, STEPS)[-1]
    assert before[10] and not env.intervene(hide=["Enemy"], freeze=["Player"], from_ram=["Ball"])[10]
    snapshot = env.clone_state()
    future = [env.step(2)[0] for _ in range(5)]
    assert env.intervene()[10]
    assert not env.restore_state(snapshot)[10]
    np.testing.assert_array_equal([env.step(2)[0] for _ in range(5)], future)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hide": ["Enmy"]}, "Did you mean Enemy"),
        ({"shift": {"Ball": 3}}, "right, down"),
        ({"shift": {"Ball": (0, np.nan)}}, "must be a number"),
        ({"set": {"Ball": 3}}, "such as 'Enemy.y'"),
        ({"set": ["Ball.x"]}, "must be a dict"),
        ({"set": {"Ball.present": 1}}, "needs a place"),
    ],
)
def test_bad_changes(pong, changes, message):
    with pytest.raises(ValueError, match=message):
        InterventionWrapper(pong, **changes)


def test_unfit_envs(pong):
    with pytest.raises(ValueError, match="needs an env that gives objects"):
        InterventionWrapper(pong.env)
    with pytest.raises(ValueError, match="NormalizeObservation changes the observations"):
        InterventionWrapper(gym.wrappers.NormalizeObservation(pong))
    with pytest.raises(ValueError, match="come from pixels"):
        InterventionWrapper(make_env("Pong", source="ram"), from_ram=["Ball"])


def height(objects, reward):
    return reward + objects["Player"].y


@pytest.mark.parametrize("source", ["ram", "pixels"])
def test_training_learns_from_a_reward_of_the_objects_and_reports_the_games(tmp_path, monkeypatch, source):
    def save_and_stop(self):
        save(self)
        raise KeyboardInterrupt

    save, options = progress.Progress._save, {"source": source, "steps": 60, "checkpoint_every": 30, **SMALL}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(progress.Progress, "_save", save_and_stop)
        train_agent("Pong", tmp_path, reward=height, **options)
    buffer = load_checkpoint(tmp_path / "unfinished-agent" / "checkpoint.safetensors")["buffer"]
    np.testing.assert_allclose(buffer["rewards"], (buffer["next_observations"][..., 2] + 1) * 105, atol=1e-3)
    if source == "ram":
        with pytest.raises(FileExistsError, match="without"):
            train_agent("Pong", tmp_path, reward=height, without=["Enemy"], **options)
        with pytest.raises(FileExistsError, match="fingerprint"):
            train_agent("Pong", tmp_path, reward=lambda objects, reward: 0, **options)
        assert train_agent("Pong", tmp_path, reward=height, **options).provenance["reward"]["name"] == "height"


def test_a_reward_is_known_by_its_bound_numbers():
    def scaled(objects, reward, factor):
        return factor * reward

    first, same, other = (reward_record(functools.partial(scaled, factor=factor)) for factor in (2, 2, 3))
    assert first == same != other


def test_a_reward_from_a_file(tmp_path, capsys):
    (tmp_path / "mine.py").write_text("def calm(objects, reward):\n    return -abs(objects['Player'].dy)\n")
    words = ["agent", "train", "Pong", "--steps", "8", "--envs", "1", "--json", "--out", str(tmp_path), "--reward"]
    with pytest.raises(ValueError, match="has no function wild"):
        run_command([*words, f"{tmp_path / 'mine.py'}:wild"])
    run_command([*words, f"{tmp_path / 'mine.py'}:calm"])
    assert json.loads(capsys.readouterr().out)["reward"]["name"] == "calm"


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        (lambda objects: 0, r"function of \(objects, reward\)"),
        (lambda objects, reward: None, "finite number"),
        (lambda objects, reward: objects["Ball"].x, r"objects\.get"),
    ],
)
def test_bad_rewards(pong, reward, message):
    with pytest.raises(ValueError, match=message):
        play(ObjectRewardWrapper(pong, reward), 1)


def test_a_refined_agent_relearns_what_it_did_with_a_class(tmp_path, monkeypatch):
    for name, value in {"EPISODES": 1, "MAX_STEPS": 300, "_ROUNDS": 1, "_UPDATES": 200}.items():
        monkeypatch.setattr(relearning, name, value)
    teacher = load_agent("Pong")
    student = train_agent("Pong", tmp_path, refine=teacher, without=["Enemy"], steps=0, **SMALL)
    states = vectors(make_env("Pong", source="ram"), 300, policy=teacher)
    emptied = states * (np.arange(15) < 10)
    wanted = teacher.action_values(states)
    naive, relearned = (np.abs(own.action_values(emptied) - wanted).mean() for own in (teacher, student))
    assert relearned < naive / 2
    np.testing.assert_array_equal(student.action_values(states), student.action_values(emptied))


def test_a_rewards_record_holds_its_tables_and_attributes():
    class Shaper:
        def __init__(self, weights):
            self.weights = weights

        def __call__(self, objects, reward):
            return reward * self.weights["Ball"]

    for make in (Shaper, lambda weights: lambda objects, reward: reward * weights["Ball"]):
        first, same, other = (reward_record(make({"Ball": weight})) for weight in (1, 1, -5))
        assert first == same != other


def test_an_own_reward_is_not_learned_through_a_mirror(tmp_path):
    agent = train_agent(
        "Boxing", tmp_path, reward=lambda objects, _: -objects["Player"].y, steps=8, envs=1, progress=False
    )
    assert agent.mirror is None
