import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocperception import Detections, ObjectClass, SlotSchema
from ocperception.perception.encoders import VectorEncoder
from ocperception.perception.tracking.flicker import join_frames
from ocperception.perception.tracking.order import slot_homes
from ocperception.perception.tracking.tracker import Tracker

CROWD = SlotSchema([ObjectClass("Ball"), ObjectClass("Alien", 3), ObjectClass("Ghost", 2, hold=2)])


def at(*objects, scores=None):
    return Detections([(x - 1, y - 2, x + 1, y + 2) for _, x, y in objects], [name for name, _, _ in objects], scores)


def follow(*steps, schema=CROWD):
    vectors = map(VectorEncoder(schema).encode, map(Tracker(schema).track, steps))
    return [dict(zip(schema.feature_names, vector.tolist(), strict=True)) for vector in vectors]


def test_the_encoding_of_a_worked_case():
    schema = SlotSchema({"Ball": 1}, features=("present", "x", "y", "dx", "dy", "w", "h"))
    last = follow(at(("Ball", 116, 50)), at(("Ball", 120, 42)), schema=schema)[-1]
    assert list(last.values()) == pytest.approx([1, 0.5, -0.6, 0.5, -1, 2 / 160, 4 / 210])


def test_by_arrival_an_object_keeps_its_slot_when_others_go_and_come():
    row = [("Alien", x, 50) for x in (20, 36, 52)]
    steps = at(*row), at(row[2]), at(row[2]), at(row[2], ("Alien", 140, 150))
    last = follow(*steps, schema=CROWD.with_slot_order("arrival"))[-1]
    assert last["Alien3.x"] == pytest.approx(52 / 80 - 1)
    assert (last["Alien1.x"], last["Alien1.dx"], last["Alien2.present"]) == (pytest.approx(0.75), 0, 0)


def test_by_position_a_missed_object_leaves_a_gap_and_gets_its_slot_back():
    column = [("Alien", 80, y) for y in (40, 100, 170)]
    tracker = Tracker(CROWD)
    steps = [tracker.track(at(*scene)).objects for scene in (column[1:], column, column[::2], column)]
    assert [step.slots.tolist() for step in steps] == [[2, 3], [1, 2, 3], [1, 3], [1, 2, 3]]


def test_an_object_that_changes_its_slot_keeps_its_id_and_motion():
    tracker = Tracker(CROWD)
    steps = [tracker.track(at(("Alien", 80, y))).objects for y in range(20, 200, 20)]
    assert (steps[0].slots.item(), steps[-1].slots.item()) == (1, 3)
    assert all(step.track_ids.item() == 0 and step.motion.tolist() == [[0, 20]] for step in steps[1:])


places = st.lists(st.tuples(st.integers(-10, 170), st.integers(-10, 220)), max_size=12, unique=True)


@given(st.lists(places, min_size=1, max_size=4))
def test_by_position_the_closest_object_and_home_pair_first_whatever_came_before(history):
    schema = SlotSchema({"Ball": 1, "Alien": 12})
    tracker, homes = Tracker(schema), slot_homes(schema).astype(np.float32)
    for scene in history:
        objects = tracker.track(at(*(("Alien", x, y) for x, y in scene))).objects
        expected = {}
        for *_, y, x, slot in sorted(
            (np.square((np.float32([x, y]) - homes[slot]) * np.float32([0.5, 1])).sum(), y, x, slot)
            for x, y in scene
            for slot in range(1, 13)
        ):
            if slot not in expected and [x, y] not in expected.values():
                expected[slot] = [x, y]
        assert dict(zip(objects.slots.tolist(), objects.centers.tolist(), strict=True)) == expected


def test_one_miss_is_absent_but_costs_no_motion():
    _, missed, back = follow(at(("Ball", 20, 50)), at(), at(("Ball", 36, 50)))
    assert not any(missed.values())
    assert back["Ball.dx"] == 1


def test_a_jump_or_a_long_absence_is_a_new_object():
    assert follow(at(("Ball", 20, 50)), at(("Ball", 100, 50)))[-1]["Ball.dx"] == 0
    assert follow(at(("Ball", 20, 50)), at(), at(), at(("Ball", 30, 50)))[-1]["Ball.dx"] == 0


def test_a_held_class_stays_where_it_was_last_seen():
    steps = follow(at(("Ghost", 20, 50)), at(("Ghost", 24, 50)), at(), at(), at())
    assert [step["Ghost1.present"] for step in steps] == [1, 1, 1, 1, 0]
    assert steps[3]["Ghost1.x"] == steps[1]["Ghost1.x"]


def test_overflow_drops_the_lowest_score_and_is_counted():
    _, objects, overflow, *_ = Tracker(CROWD).track(at(("Ball", 10, 10), ("Ball", 90, 90), scores=[0.6, 0.9]))
    assert (objects.centers.tolist(), overflow) == ([[90, 90]], 1)


def test_an_unknown_class_is_named():
    with pytest.raises(ValueError, match="'Duck'"):
        Tracker(CROWD).track(at(("Duck", 1, 1)))


def test_two_flicker_phases_join_without_doubles():
    joined = join_frames(at(("Ghost", 20, 50), ("Ghost", 90, 50)), at(("Ghost", 21, 50), ("Ball", 94, 50)))
    assert joined == at(("Ghost", 21, 50), ("Ball", 94, 50), ("Ghost", 90, 50))


def test_close_persistent_objects_that_take_turns_are_both_seen():
    earlier, later = at(("Ghost", 20, 50)), at(("Ghost", 25, 50))
    assert (len(join_frames(earlier, later)), len(join_frames(earlier, later, {"Ghost": 2}))) == (1, 2)


scenes = st.lists(st.tuples(st.sampled_from(CROWD.class_names), st.integers(-30, 190), st.integers(0, 60)), max_size=9)


@given(st.lists(scenes, min_size=1, max_size=6), st.randoms())
def test_vectors_stay_in_bounds_and_ignore_the_order_of_detections(steps, random):
    plain, shuffled = Tracker(CROWD), Tracker(CROWD)
    low, high = CROWD.bounds()
    for scene in steps:
        tracks, other = plain.track(at(*scene)), shuffled.track(at(*random.sample(scene, len(scene))))
        vector, objects, overflow = VectorEncoder(CROWD).encode(tracks), tracks.objects, tracks.overflow
        assert np.array_equal(tracks.slots, other.slots) and (objects, overflow) == (other.objects, other.overflow)
        assert (low <= vector).all() and (vector <= high).all()
        ghosts = [thing for thing in scene if thing[0] == "Ghost"]
        stacked = len(ghosts) - len(set(ghosts))  # Persistent objects in one place are one.
        assert len(set(objects.track_ids)) == len(objects) == vector[::5].sum() >= len(scene) - stacked - overflow


def test_motion_is_measured_against_the_size_of_large_frames():
    steps = [Detections([[x, 0, x + 50, 50]], ["Car"]) for x in (0, 112)]
    assert follow(*steps, schema=SlotSchema({"Car": 1}, (1080, 1920), ("dx",)))[1]["Car.dx"] == pytest.approx(2)


def test_encodings_have_their_width_before_the_first_object():
    objects = Tracker(SlotSchema({"Ball": 1})).track(Detections(encodings=np.empty((0, 5)))).objects
    assert objects.encodings.shape == (0, 5)
