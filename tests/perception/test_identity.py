import itertools
from dataclasses import replace

import numpy as np
import pytest
from support import play

from ocperception import Detections, ObjectClass, SlotSchema, make_env
from ocperception.agents import load_agent
from ocperception.evaluation.rollout.gap import explain_gap
from ocperception.perception.encoders import VectorEncoder
from ocperception.perception.tracking.tracker import Tracker

RED, PINK, BLUE = np.eye(3).tolist()


def tracked(kind, *steps):
    """Each step lists `(x, y)` or `(x, y, encoding)`. Gives each step's ids from left to right, and the last vector."""
    tracker, ids = Tracker(SlotSchema([kind])), []
    for step in steps:
        boxes = [(x - 1, y - 1, x + 1, y + 1) for x, y, *_ in step]
        encodings = [thing[2] for thing in step if len(thing) > 2] or None
        tracks = tracker.track(Detections(boxes, [kind.name] * len(step), encodings=encodings))
        ids.append(tracks.objects.track_ids[np.argsort(tracks.objects.centers[:, 0])].tolist())
    return ids, VectorEncoder(SlotSchema([kind])).encode(tracks)


def test_objects_that_cross_keep_their_course():
    ids, _ = tracked(ObjectClass("Car", 2), *([(20 + 4 * step, 50), (40 - 4 * step, 50)] for step in range(6)))
    assert ids[0] == ids[-1][::-1]


def test_objects_that_meet_and_turn_back_are_told_by_their_encodings():
    steps = [[(x, 50, RED), (60 - x, 50, PINK)] for x in (20, 24, 28, 26, 22)]
    steps[3] = [(27, 50, RED), (33, 50, PINK)]
    crossed = [[(x, 50, RED), (60 - x, 50, PINK)] for x in (28, 28, 32)]
    assert tracked(ObjectClass("Ghost", 2), *steps)[0][-1] == [0, 1]
    assert tracked(ObjectClass("Ghost", 2), *crossed)[0][-1] == [1, 0]


def test_without_encodings_a_far_object_is_a_new_one():
    ids, _ = tracked(ObjectClass("Car", 2, hold=2), [(20, 10), (90, 10)], *[[(90, 10)]] * 20, [(20, 200), (90, 10)])
    assert ids[-1] == [2, 1]


def test_a_hidden_persistent_object_may_have_gone_far_but_one_in_view_has_not():
    pair = [[(2 * step - 40, 50, RED), (60, 50, PINK)] for step in range(30)]
    ids, _ = tracked(ObjectClass("Ghost", 2, hold=2), *pair, *[[(60, 50, BLUE)]] * 9, [(38, 50, BLUE)])
    assert ids[-1] == [0, 1]


def test_rows_that_drop_together_keep_their_ids():
    steps = [[(20 + row, top + 18 * row) for row in range(3)] for top in (30, 30, 40)]
    assert tracked(ObjectClass("Alien", 12), *steps)[0][-1] == [0, 1, 2]


def test_a_row_does_not_shift_when_its_first_member_goes():
    row = [(20 + 16 * column, 30) for column in range(8)]
    assert tracked(ObjectClass("Alien", 12), row, row, row[1:])[0][-1] == list(range(1, 8))


def test_a_persistent_class_knows_who_has_come_back():
    seen = [[(20, 50, RED), (90, 50, PINK)]] * 30 + [[(20, 50, BLUE), (90, 50, BLUE)]] * 10
    ids, vector = tracked(ObjectClass("Ghost", 2, hold=2), *seen, *[[]] * 30, [(30, 150, PINK), (140, 150, RED)])
    assert ids[-1] == [1, 0] and not vector.reshape(2, 5)[:, 3:].any()


@pytest.mark.parametrize(("name", "ids"), [("Missile", [1]), ("enemy shot", [1]), ("Ball", [0]), ("Snapshot", [0])])
def test_a_shot_that_turns_back_is_another_but_a_ball_bounces(name, ids):
    renamed = replace(ObjectClass(name), name="Bullet" if ids == [0] else "Ball")  # Which changes nothing.
    found, vector = tracked(renamed, *([(50, y)] for y in (140, 120, 100, 125)))
    assert found[-1] == ids and (vector[4] == 0) == (ids == [1])


@pytest.mark.parametrize("source", ["ram", "pixels"])
def test_riverraids_missile_starts_anew_and_never_flies_backward(source):
    env = make_env("Riverraid", source=source)
    steps, dy = play(env, 400, policy=load_agent("Riverraid")), env.schema.feature_names.index("PlayerMissile.dy")
    ids = [info["objects"].track_ids[info["objects"].labels == "PlayerMissile"].tolist() for _, info in steps]
    anew = [step for step, (old, new) in enumerate(itertools.pairwise(ids), start=1) if old and new and old != new]
    assert len(anew) > 10 and not any(steps[step][0][dy] for step in anew)
    assert max(vector[dy] for vector, _ in steps) <= 0


@pytest.mark.parametrize(("game", "name", "most"), [("MsPacman", "Ghost", 6), ("SpaceInvaders", "Alien", 0)])
def test_ids_hold_in_an_agents_play(game, name, most):
    """Ghosts swap about twice in 1,000 steps, but in bursts."""
    gap = explain_gap(make_env(game, source="ram"), make_env(game), load_agent(game), seed=11, max_steps=500)
    assert gap.tally.classes[name].matched > 1000 and gap.swaps[name] <= most
