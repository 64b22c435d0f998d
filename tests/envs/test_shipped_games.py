"""What holds for every shipped game, and for unchecked ones in particular."""

import json
import warnings
from dataclasses import astuple, replace

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.env_util import make_vec_env
from support import ROOT, needs_ram, play, without_ocatari

from ocperception import (
    Detections,
    MOCObjectWrapper,
    MOCVectorWrapper,
    PerceptionWarning,
    RAMObjectWrapper,
    SlotSchema,
    VecMOCWrapper,
    load_bundle,
    make_env,
    pretrained,
)
from ocperception.agents import load_agent, train_agent
from ocperception.cli import main
from ocperception.compat import OCAtari
from ocperception.core.games import Game
from ocperception.core.schema import DEFAULT_FEATURES, ObjectClass
from ocperception.evaluation.rollout.gap import explain_gap
from ocperception.formats.store import shipped
from ocperception.games import find_game
from ocperception.games.ocatari_decoder import capacities
from ocperception.perception.bundle.grades import write_scores
from ocperception.perception.bundle.small import MAX_BYTES
from ocperception.perception.health.calibration import Calibration
from ocperception.training.shipping.copying import stored_bytes

RECORDED = json.loads((ROOT / "tests/fixtures/shipped-schemas.json").read_text(encoding="utf-8"))
SCORES = json.loads((ROOT / "tests/fixtures/shipped-scores.json").read_text(encoding="utf-8"))
pytestmark = pytest.mark.filterwarnings("ignore:The shipped")


@pytest.mark.parametrize("game", sorted({*shipped("bundle"), *RECORDED}))
def test_a_shipped_game_keeps_its_promises(game, monkeypatch):
    assert game in RECORDED, "Record its schema with: python benchmarks/shipped_games.py"
    folder, profile = shipped("bundle")[game], find_game(game)
    assert profile.checked or stored_bytes(folder) <= MAX_BYTES
    assert (folder / "MODEL_CARD.md").is_file()
    with monkeypatch.context() as patch:
        without_ocatari(patch)
        env = make_env(game)
        assert all(vector in env.observation_space for vector, _ in play(env, 5))
    classes, optional = (
        [[*astuple(kind)[:3]] for kind in own] for own in (env.schema.classes, env.bundle.spec.optional)
    )
    recorded = RECORDED[game]
    if profile.checked:
        assert {"frame_size": [*env.schema.frame_size], "classes": classes, "optional": optional} == recorded
    earlier = [ObjectClass(*kind) for kind in recorded["classes"]]
    own = make_env(game, classes=earlier, features=DEFAULT_FEATURES)
    assert own.schema == SlotSchema(earlier, recorded["frame_size"]) and len(play(own, 2)) == 3
    assert env.bundle.calibration.palette
    if env.bundle.twin is None:
        return
    if not profile.has_ram_objects():
        pytest.skip("needs ocatari")
    named = set(env.bundle.ridge.names) - set(env.bundle.spec.unnamed)
    include = [kind.name for kind in env.bundle.spec.optional if kind.name in SCORES[game]]
    env = make_env(game, classes="ram", include=include)
    assert named == set(profile.describe(env.schema.frame_size).complete.schema.class_names)
    with warnings.catch_warnings(action="error", category=UserWarning):
        if not profile.has_module:
            warnings.filterwarnings("ignore", "The RAM objects of")
        twin = RAMObjectWrapper(env.env, include=include)
        gap = explain_gap(twin, env, None, seed=0, max_steps=250)
    assert twin.schema == env.schema and gap.unhealthy_steps == 0
    scores = gap.named.summary()["class_f_scores"]
    assert not {name: scores.get(name) for name, least in SCORES[game].items() if scores.get(name, 0) < least - 2}


@pytest.mark.parametrize(
    ("game", "include", "refused", "offered"),
    [
        ("Pitfall", ("Platform", "Stair"), "Platform", "Wall, Stair"),
        ("MontezumaRevenge", ("Key_HUD",), "Key_HUD", "nothing"),
        ("Seaquest", ("OxygenBar", "CollectedDiver"), "OxygenBar, CollectedDiver", "nothing"),
    ],
)
def test_including_what_a_bundle_cannot_see_is_refused(game, include, refused, offered):
    for make in (make_env, load_bundle):
        with pytest.raises(ValueError, match=f"include for {game} can name {offered};.* never finds .*{refused}"):
            make(game, include=include)


@pytest.mark.parametrize(("game", "name"), [("MsPacman", "Pill"), ("MontezumaRevenge", "Rope")])
def test_what_can_be_included_is_found(game, name):
    """Rope is in the default vector already."""
    steps = play(make_env(game, include=(name,)), 5)
    assert name in steps[-1][1]["objects"].labels


@pytest.fixture
def ship(tmp_path, monkeypatch):
    """Ships Boxing's network as the only bundle, for an unchecked game that has none."""
    boxing = load_bundle("Boxing")
    monkeypatch.setattr(pretrained, "__file__", str(tmp_path / "pretrained/__init__.py"))
    monkeypatch.setattr("ocperception.compat.ocatari_setup.layout_of", lambda game: None)
    monkeypatch.chdir(tmp_path)

    def ship(game="Enduro", car_score=95.0, optional=False, slots=None, **changes):
        player, car = ObjectClass("Player", 1), ObjectClass("Car", 5)
        schema = SlotSchema([player] if optional else [player, car])
        named = {"class_f_score": (100 + car_score) / 2, "class_f_scores": {"Player": 100.0, "Car": car_score}}
        made = {"examples": {"Player": 1, "Car": 1}, "ocatari_slots": slots}
        facts = {
            "spec": Game(game, schema, (8, 100, 160, 155), optional=(car,) * optional),
            "ridge": replace(boxing.ridge, names=("Player", "Car")),
            "scores": named | {"weakest_class": "Car"},
            "provenance": boxing.provenance | made,
            "calibration": Calibration.lenient(("Player", "Car")),
        }
        replace(boxing, **facts | changes).save(tmp_path / "pretrained" / game)
        write_scores(tmp_path / "pretrained" / game, (facts | changes)["scores"])
        return schema

    return ship


WRAPPERS = {
    "single": lambda **options: MOCObjectWrapper(gym.make("ALE/Enduro-v5"), **options),
    "vector": lambda **options: MOCVectorWrapper(gym.make_vec("ALE/Enduro-v5", 1, "sync"), **options),
    "sb3": lambda **options: VecMOCWrapper(make_vec_env("ALE/Enduro-v5", 1), **options),
    "drop-in": lambda **options: OCAtari("ALE/Enduro-v5", **options),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_wrapping_a_weak_game_warns_once_and_needs_no_extra(ship, wrapper, monkeypatch):
    ship(car_score=20.0)
    without_ocatari(monkeypatch)
    WRAPPERS[wrapper]().reset()  # A first import or compilation makes Python forget which warnings it has shown.
    with warnings.catch_warnings(record=True, action="default", category=UserWarning) as caught:
        for _ in range(2):
            WRAPPERS[wrapper]().reset()
    (warning,) = [own for own in caught if "Car" in str(own.message)]
    assert warning.category is not PerceptionWarning
    assert "graded weak: its vector differs from RAM on Car" in str(warning.message)


def test_neither_a_fair_game_nor_a_users_own_weak_bundle_warns(ship, tmp_path):
    ship(car_score=70.0)
    load_bundle("Enduro").save(tmp_path / "own")
    write_scores(tmp_path / "own", {"class_f_score": 10})
    with warnings.catch_warnings(action="error", category=UserWarning):
        make_env("Enduro"), make_env("Enduro", bundle="own")


@needs_ram
def test_the_default_twin_is_the_shipped_bundles_and_none_gives_ocataris_slots(ship):
    schema = ship()
    twin = make_env("Enduro", source="ram")
    boxes = np.concatenate([info["objects"].boxes for _, info in play(twin, 30)])
    assert twin.schema == schema and boxes[:, 1].min() >= 100
    original = make_env("Enduro", source="ram", bundle="none")
    assert {kind.name: kind.capacity for kind in original.schema.classes} == capacities("Enduro")
    with pytest.raises(ValueError, match="source='ram'"):
        make_env("Enduro", bundle="none")


@needs_ram
def test_a_bundle_of_clusters_has_no_grade_and_no_twin(ship, capsys):
    ship(has_ram_names=False, scores={})
    for options in ({"source": "ram", "bundle": "Enduro"}, {"classes": "ram"}):
        with pytest.raises(ValueError, match="no RAM twin"):
            make_env("Enduro", **options)
    with pytest.warns(UserWarning, match="are OCAtari's"):
        assert make_env("Enduro", source="ram").schema == SlotSchema(capacities("Enduro"))
    with pytest.raises(ValueError, match="not OCAtari's"):
        OCAtari("ALE/Enduro-v5")
    main(["list", "--json"])
    assert json.loads(capsys.readouterr().out)["games"][0]["grade"] is None


@needs_ram
@pytest.mark.filterwarnings("ignore:The RAM objects")
@pytest.mark.parametrize(
    ("changes", "source"), [({}, "pixels"), ({"optional": True}, "pixels"), ({"has_ram_names": False}, "ram")]
)
def test_an_agent_keeps_its_schema_when_its_game_gets_a_bundle(ship, changes, source):
    schema = train_agent("Enduro", "early", steps=8, progress=False).schema
    ship(**changes)
    agent = load_agent("early")
    assert agent.trained_for.default_source == source
    for env in (agent.make_env(), agent.make_env("ram")):
        assert env.schema == schema and len(play(env, 3, policy=agent)) == 4


@needs_ram
def test_comparisons_with_ram_leave_out_what_it_does_not_name(ship):
    ship(
        slots={"Player": 1},
        spec=Game("Enduro", SlotSchema({"Player": 1, "Car": 5}), (8, 100, 160, 155), unnamed=("Car",)),
    )
    with pytest.warns(UserWarning, match="other slots"):
        assert OCAtari("ALE/Enduro-v5").schema == make_env("Enduro", source="ram").schema == SlotSchema({"Player": 1})


def test_the_drop_in_has_ocataris_names_and_slots_without_ocatari(ship, monkeypatch):
    ship("Frogger", optional=True, slots={"Log": 2, "Frog": 1, "Car": 26})
    without_ocatari(monkeypatch)
    with pytest.warns(UserWarning, match="never finds Log"):
        env = OCAtari("ALE/Frogger-v5")
    assert list(env.max_objects_per_cat.items()) == [("Log", 2), ("Frog", 1), ("Car", 26)]
    env.reset(seed=0)
    seen = Detections([(10, 110, 18, 118), (40, 110, 48, 118)], ["Player", "Car"], track_ids=[0, 1])
    env._slots.update(seen, np.zeros((2, 4)), [env.getScreenRGB()])
    assert {slot: thing.category for slot, thing in enumerate(env.objects) if thing} == {2: "Frog", 3: "Car"}
    assert "Car" in env._wrapper.schema.class_names


def test_the_commands_need_no_extra(ship, monkeypatch, capsys):
    schema = ship()
    without_ocatari(monkeypatch)
    main(["agent", "train", "Enduro", "--steps", "8", "--envs", "1", "--out", "mine"])
    assert (load_agent("mine").provenance["source"], load_agent("mine").schema) == ("pixels", schema)
    main(["record", "Enduro", "--agent", "mine", "--steps", "2"])
    printed = capsys.readouterr().out
    assert "an agent on Enduro" in printed and "agent transfer" not in printed
    monkeypatch.setattr("ocperception.evaluation.layers.scoring.is_built", lambda: False)
    with pytest.raises(SystemExit):
        main(["evaluate", "Enduro"])
    assert "ocperception layers build" in capsys.readouterr().err
