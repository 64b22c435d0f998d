"""The scoring logic, on frames that are drawn here. None of it needs the layers' emulator."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocperception import Detections
from ocperception.evaluation.layers.frame import LAYERS, PLAYFIELD_FIRST, LayeredFrame
from ocperception.evaluation.layers.tally import StepScore, Tally
from ocperception.evaluation.layers.truth.kinds import Kinds
from ocperception.evaluation.layers.truth.objects import blinking_objects, true_objects
from ocperception.formats.files import FormatError
from ocperception.formats.store import shipped

SHAPE = (210, 160)
KINDS = Kinds("""
display score: rows=0-19
decoration stars: M1
play ship: P0  # A comment.
play aliens: P1
play shots: M0
play bricks: PF height=6
""")
SHIP, SHOT, STAR, SCORE = (70, 180, 78, 190), (74, 130, 75, 134), (5, 100, 6, 101), (40, 5, 48, 15)
ALIENS = [(x, y, x + 8, y + 10) for x in range(20, 116, 16) for y in (40, 60, 80)]
SCENE = {"P0": [SHIP, SCORE], "P1": ALIENS, "M0": [SHOT], "M1": [STAR]}
PLAY = [SHIP, SHOT, *ALIENS]


def draw(scene, colors=(0, 2, 4, 6), mode=0):
    layers = np.full(SHAPE, mode, np.uint8)
    for layer, boxes in scene.items():
        for x0, y0, x1, y1 in boxes:
            layers[y0:y1, x0:x1] |= LAYERS[layer]
    registers = np.full(SHAPE, int.from_bytes(bytes(colors), "little"), np.uint32)
    return LayeredFrame(np.zeros((256, 3), np.uint8), layers, layers, layers & 0, registers)


def truth_of(frames, later=None, changed=False):
    return true_objects(frames, frames if later is None else later, KINDS, np.full(SHAPE, changed))


TRUTH = truth_of([draw(SCENE)] * 4)


def score(boxes, truth=TRUTH, steps=1):
    tally, step = Tally(), StepScore.of(Detections(np.reshape(boxes, (-1, 4)), ["Thing"] * len(boxes)), truth)
    for _ in range(steps):
        tally.add(step)
    return tally.summary()


def due(truth):
    return sorted(own.sightings[-1].box for own in truth if own.is_due)


def test_exact_boxes_of_play_score_in_full_and_the_rest_counts_beside():
    expected = {"found": 100, "real": 100, "tightness": 100, "playfield": None, "all_found": 90.9, "all_real": 100}
    assert score(PLAY) == {"frames": 1, **expected}


def test_a_dropped_shot_is_not_drowned_by_the_aliens():
    assert score([SHIP, *ALIENS], steps=20)["found"] == score([SHIP, SHOT], steps=20)["found"] == 66.7


def test_shifted_boxes_lose_tightness_and_then_their_objects():
    near, far = (score(np.add(PLAY, [0, shift, 0, shift])) for shift in (2, 9))
    assert (near["found"], near["real"]) == (100, 100) and 60 < near["tightness"] < 67
    assert far["found"] == far["real"] == 0


@pytest.mark.parametrize("false", [(130, 150, 138, 160), STAR, SCORE, SHIP], ids=["empty", "star", "score", "double"])
def test_a_false_object_lowers_the_share_that_is_real(false):
    scores = score([*PLAY, false])
    assert (scores["found"], scores["real"]) == (100, round(100 * 20 / 21, 1))
    assert (scores["all_real"] == 100) == (false in (STAR, SCORE))


def test_splits_and_merges_cost_less_than_misses_and_large_boxes_gain_nothing():
    pair = truth_of([draw({"P1": [(20, 40, 28, 50), (36, 40, 44, 50)]})] * 4)
    assert (score([(20, 40, 44, 50)], pair)["found"], score([(20, 40, 28, 50)], pair)["found"]) == (75, 50)
    halves = score([(20, 40, 24, 50), (24, 40, 28, 50), (36, 40, 44, 50)], pair)
    assert (halves["found"], halves["real"]) == (100, 83.3)
    assert score([(0, 0, 160, 210)], pair)["found"] == score([(0, 0, 160, 210)], pair)["real"] == 0
    assert score([(20, 40, 108, 90)], steps=20)["found"] < 4


def test_a_sprite_that_draws_several_things_may_have_a_box_for_each():
    pins = [(120, 100, 122, 104), (120, 107, 122, 111), (120, 114, 122, 118)]
    truth = truth_of([draw({"P1": pins})] * 4)
    scores = score(pins, truth)
    assert (len(truth), scores["found"], scores["real"], scores["tightness"]) == (1, 100, 100, 100)


def test_the_parts_of_one_thing_need_one_box():
    kinds = Kinds("play ship: P0 P1")
    frames = [draw({"P0": [(20, 40, 28, 50)], "P1": [(28, 40, 36, 50)]})] * 4
    scores = score([(20, 40, 36, 50)], true_objects(frames, frames, kinds, np.zeros(SHAPE, bool)))
    assert (scores["found"], scores["real"], scores["tightness"]) == (100, 100, 100)


@given(st.lists(st.tuples(*(st.integers(0, most) for most in (150, 200, 40, 40))), max_size=6))
def test_scores_are_shares_whatever_is_reported(extra):
    scores = score([*PLAY, *((x, y, x + w + 1, y + h + 1) for x, y, w, h in extra)])
    assert scores["found"] == 100 and 100 * 20 / (20 + len(extra)) - 0.1 < scores["real"] <= 100


def test_what_cannot_be_seen_is_no_miss():
    wall = (60, 170, 100, 200)
    assert due(truth_of([draw({"P0": [SHIP], "PF": [wall]})] * 4)) == [SHIP]
    assert due(truth_of([draw({"P0": [SHIP], "PF": [wall]}, mode=PLAYFIELD_FIRST)] * 4)) == []
    assert due(truth_of([draw({"P0": [SHIP]}, colors=(4, 2, 4, 6))] * 4)) == []
    assert due(truth_of([draw({"P0": [SHIP], "P1": [SHIP]})] * 4)) == [SHIP]


def test_a_layer_that_is_on_all_down_the_screen_is_what_shows_of_it():
    frame = draw({"BL": [(40, 30, 48, 190)]}, colors=(0, 0, 4, 6))
    frame.colors[60] |= 0x0E00
    assert due(truth_of([frame] * 4)) == [(40, 60, 48, 61)]


def test_objects_that_take_turns_are_all_due_and_one_that_is_gone_is_not():
    ghosts = [(x, 100, x + 8, 110) for x in (10, 50, 90, 130)]
    assert due(truth_of([draw({"P1": [ghost]}) for ghost in ghosts])) == ghosts
    flight = [draw({"M0": [(74, y, 75, y + 4)]}) for y in range(130, 82, -6)]
    assert due(truth_of(flight[:4], flight[4:])) == [(74, 112, 75, 116)]
    gone = truth_of([*flight[:2], draw({}), draw({})], [draw({})] * 4)
    assert due(gone) == [] and score([(74, 124, 75, 128)], gone)["real"] == 100


def test_a_sprite_that_blinks_may_be_reported_while_it_is_dark():
    lit, dark = [draw({"P0": [SHIP]})] * 4, [draw({})] * 4
    truth = blinking_objects(lit, dark, dark + lit, KINDS)
    assert due(truth) == [] and len(truth) == 1 and score([SHIP], truth)["real"] == 100
    assert blinking_objects(lit, dark, dark, KINDS) == blinking_objects(lit, lit, lit, KINDS) == []


def test_the_playfield_counts_beside_the_sprites_where_it_changes_or_a_rule_says_so():
    bricks, wall = [(8, 120, 16, 126), (24, 120, 32, 126)], (140, 30, 150, 200)
    frames = [draw({"P0": [SHIP], "PF": [*bricks, wall]})] * 4
    scores = score([SHIP, bricks[0], wall], truth_of(frames))
    assert (scores["found"], scores["playfield"], scores["real"]) == (100, 50, 66.7)
    assert wall in due(truth_of(frames, changed=True))


def test_a_sprite_that_no_rule_takes_is_play():
    (ball,) = truth_of([draw({"BL": [SHOT]})] * 4)
    assert ball.kind == ("play", "other sprites", False)


@pytest.mark.parametrize(("line", "cause"), [("enemy: P0", "must begin with"), ("play a: rows=1..2", "'rows=1..2'")])
def test_a_wrong_rule_is_named(line, cause):
    with pytest.raises(FormatError, match=f"Line 2 of the rules.*{cause}"):
        Kinds(f"play ship: P0\n{line}")


def test_rules_as_an_editor_saves_them(tmp_path):
    (tmp_path / "own.txt").write_bytes(b"\xef\xbb\xbfplay ship: P0\r\n\r\n")
    assert Kinds.of("Pong", tmp_path / "own.txt")(TRUTH[1].sightings[0]).name == "ship"


def test_every_shipped_game_has_its_kinds_sorted():
    assert [game for game in shipped("bundle") if not Kinds.of(game)] == []
