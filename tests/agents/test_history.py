"""The steps that `learn` stores, perceives afresh, and checks its player against."""

from dataclasses import replace

import numpy as np
import pytest

from ocperception import Detections, MOCObjectWrapper, SlotSchema, load_bundle
from ocperception.agents import LearnSettings
from ocperception.agents.learning.classes import with_unknowns
from ocperception.agents.learning.envs import open_envs
from ocperception.agents.learning.history import Entry, History, RecordedBudget
from ocperception.agents.learning.player import with_steadiest_player
from ocperception.agents.learning.sight import perceived
from ocperception.core.games import Game
from ocperception.evaluation.rollout.driver import Step, rollout


@pytest.mark.parametrize("game", ["Boxing", "MsPacman"])  # The ghosts take turns.
def test_stored_steps_give_the_vectors_of_the_wrapper(game, tmp_path):
    bundle, history, live = load_bundle(game), History(tmp_path / "frames", (4, 210, 160, 3)), []
    schema = bundle.spec.schema.with_features(LearnSettings().features)
    replace(bundle, spec=replace(bundle.spec, schema=schema)).save(tmp_path / "sight")
    with open_envs(game) as envs:
        wrapped = MOCObjectWrapper(envs.for_agent, tmp_path / "sight")
        rollout(wrapped, None, [0, 1], max_steps=110, record=live.append)
        rollout(RecordedBudget(envs.recorded, 1000, 30, history), None, [0, 1], max_steps=110)
        afresh = list(perceived(envs.for_agent, tmp_path / "sight", [history]))
    assert [(own.number, own.action or 0, own.score) for own in live] == [(o.number, o.action, o.score) for o in afresh]
    np.testing.assert_array_equal([own.observation for own in live], [own.observation for own in afresh])


def test_a_history_is_cut_back_to_its_checkpoint_after_a_kill(tmp_path):
    path, frames = tmp_path / "frames", np.random.default_rng(0).integers(2, size=(4, 2, 9, 1, 3), dtype=np.uint8)
    history = History(path, frames.shape[1:])
    for number, own in enumerate(frames):
        history.add(Entry(number, number, 0, 0, 0, False, False), own)
    path.write_bytes(path.read_bytes()[:-5])
    resumed = History(path, frames.shape[1:])
    assert len(resumed.entries()) == 3
    resumed.cut(1)
    resumed.add(Entry(2, 0, 0, 0, 0, False, False), 0 * frames[0])
    np.testing.assert_array_equal([own for _, own in resumed], [*frames[:2], 0 * frames[0]])


def test_the_player_is_what_follows_the_actions_all_the_time():
    """A sign scrolls by while the bird runs left. The bird looks different near the top."""
    spec = Game("Road", SlotSchema({"Player": 1, "Bird": 1, "Wolf": 1, "HighBird": 1}), (0, 0, 160, 210))
    steps, sign, bird = [], 0, 100
    for number, action in enumerate(np.random.default_rng(0).integers(3, size=600)):
        sign, bird = (sign + 4 * (action == 0)) % 160, np.clip(bird + (0, -4, 4)[action], 80, 120)
        corners = np.array([[sign, 40], [80, bird], [number % 50, 150]])
        found = Detections(np.hstack([corners, corners + 8]), ["Player", "Bird" if bird > 95 else "HighBird", "Wolf"])
        steps.append(Step(None, 0, number, None, {"objects": found}, action))
    mended = with_steadiest_player(spec, spec.schema.class_names, lambda _: steps, ["LEFT", "UP", "DOWN"])
    sign, *others = map(mended.renamed, spec.schema.class_names)
    assert others == ["Player", "Wolf", "Player"] and mended.schema.class_names == ("Player", "Wolf", sign)
    assert [kind.role for kind in mended.schema.classes] == ["player", "other", "other"]


def checked_player(corners_after, actions):
    """The schema, if Player and Thing are where `corners_after` puts them after each of some random actions."""
    spec, steps = Game("Field", SlotSchema({"Player": 1, "Thing": 1}), (0, 0, 160, 210)), []
    for number, action in enumerate(np.random.default_rng(0).integers(len(actions), size=600)):
        corners = np.array(corners_after(("RIGHT" in actions[action]) - ("LEFT" in actions[action]), actions[action]))
        found = Detections(np.hstack([corners, corners + 8]), ["Player", "Thing"])
        steps.append(Step(None, 0, number, None, {"objects": found}, action))
    return with_steadiest_player(spec, spec.schema.class_names, lambda _: steps, actions)


def test_a_shot_that_rides_on_the_ship_is_not_the_player():
    places = [80, 150]

    def corners_after(side, action):
        places[:] = places[0] + side, places[1] + (-1 if "FIRE" in action else 1)
        return [[places[0], 200], places]

    assert not checked_player(corners_after, ["LEFT", "RIGHT", "LEFTFIRE", "RIGHTFIRE"]).renames


def test_a_hill_that_passes_as_the_view_turns_is_not_the_player():
    turned = []

    def corners_after(side, _):
        turned.append(side)
        return [[80 - sum(turned), 70], [20, 150]]

    spec = checked_player(corners_after, ["NOOP", "LEFT", "RIGHT"])
    assert spec.schema.player_slot is None and spec.renamed("Player") == "View"


def test_foes_that_share_a_class_with_a_pose_of_the_player_stay_in_sight():
    found, schema = ("Player", "Man", "Man_2"), SlotSchema({"Player": 1, "Man": 2})
    actions = np.random.default_rng(0).integers(2, size=600)

    def watch(spec):
        for number, (action, x) in enumerate(zip(actions, 60 + np.cumsum(2 * actions - 1), strict=True)):
            corners = np.array([[x, 100], [150, 100]][: 1 + (number % 100 > 50)])
            labels = map(spec.renamed, ["Player" if number % 100 < 10 else "Man_2", "Man"][: len(corners)])
            yield Step(
                None, 0, number, None, {"objects": Detections(np.hstack([corners, corners + 8]), [*labels])}, action
            )

    spec = Game("Hall", schema, (0, 0, 160, 210), renames={"Man_2": "Man"})
    mended = with_steadiest_player(spec, found, watch, ["LEFT", "RIGHT"])
    assert list(map(mended.renamed, found)) == ["Player", "Man", "Player"]


def test_a_learner_is_shown_what_resembles_no_example():
    bundle, box = load_bundle("Pong"), (np.float32([[70, 100, 74, 104]]), np.ones(1, np.float32))
    strange = np.random.default_rng(0).standard_normal((100, 1, bundle.ridge.examples.shape[1]), np.float32)
    opened = with_unknowns(bundle)
    shown = [any(len(own.classifier.label((*box, thing)).labels) for thing in strange) for own in (bundle, opened)]
    assert shown == [False, True]
    assert [kind.capacity for kind in opened.schema.classes] == [1, 4, 4]
