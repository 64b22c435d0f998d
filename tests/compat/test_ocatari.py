"""The drop-in, against the real OCAtari wherever that is installed."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from support import needs_ram, play

from ocperception import Detections
from ocperception.compat import OCAtari, Orientation
from ocperception.compat.layout import FOLDER, Absence, Fixture, Layout, Rule, layout_of
from ocperception.compat.slots import OCAtariSlots
from ocperception.formats.store import shipped
from ocperception.games import checked_games


def original(name, **options):
    from ocatari.core import OCAtari

    return OCAtari(name, create_buffer_stacks=[], **options)


def side_by_side(ours, theirs, steps):
    rng = np.random.default_rng(0)
    yield ours.reset(seed=5)[0], theirs.reset(seed=5)[0]
    for action in rng.integers(ours.nb_actions, size=steps):
        yield ours.step(action)[0], theirs.step(action)[0]


@needs_ram
@pytest.mark.parametrize(
    "game", sorted(shipped("bundle").keys() & {*checked_games(), "Freeway", "Kangaroo", "Seaquest"})
)
@pytest.mark.filterwarnings("ignore:The shipped", "ignore:This .* seldom")
def test_the_slots_are_ocataris(game):
    ours, theirs = OCAtari(f"ALE/{game}-v5"), original(f"ALE/{game}-v5")
    assert list(ours.max_objects_per_cat.items()) == list(theirs.max_objects_per_cat.items())
    for name in ("observation_space", "action_space", "ns_meaning", "game_name", "nb_actions"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert game == "Carnival" or ours.reset(seed=0)[0].shape == theirs.reset(seed=0)[0].shape


@needs_ram
def test_every_game_that_both_have_has_a_layout_with_ocataris_table():
    from ocatari.core import AVAILABLE_GAMES
    from ocatari.ram import extract_ram_info

    games = shipped("bundle").keys() & set(AVAILABLE_GAMES) - {"TimePilot", "Zaxxon"}  # OCAtari cannot start these.
    assert games == {path.stem for path in FOLDER.iterdir()}
    for game in games - {"CrazyClimber", "Hero", "VideoPinball"}:  # It has no table of these.
        table, layout = extract_ram_info.get_max_objects(game, False), layout_of(game)
        assert list(layout.capacities.items())[: len(table)] == list(table.items())
        assert all(slot < len(layout.categories) for rule in layout.rules.values() for slot in rule.slots)


def test_a_game_whose_slots_are_not_matched_warns():
    with pytest.warns(UserWarning, match="other slots than OCAtari's"):
        OCAtari("ALE/Carnival-v5")  # OCAtari's list changes its length.


@needs_ram
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("game", "width"), [("Assault", 28), ("Skiing", 29), ("Asteroids", 69), ("ChopperCommand", 70)]
)
def test_the_observation_is_as_wide_as_ocataris_also_where_its_space_is_not(game, width):
    ours, theirs = OCAtari(f"ALE/{game}-v5"), original(f"ALE/{game}-v5")
    assert ours.reset()[0].shape == theirs.reset()[0].shape == ours.observation_space.shape == (4, width)


@needs_ram
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("game", "source", "name", "categories"),
    [
        ("Seaquest", "ram", "orientation", "Player"),
        ("Riverraid", "pixels", "orientation", "Helicopter Tanker"),
        ("Seaquest", "ram", "value", "OxygenBar"),
    ],
)
def test_orientations_and_values_are_ocataris(game, source, name, categories):
    ours, theirs, pairs = OCAtari(f"ALE/{game}-v5", source=source), original(f"ALE/{game}-v5"), []
    for _ in side_by_side(ours, theirs, 200):
        for true in (thing for thing in theirs.objects if thing and thing.category in categories.split()):
            near = (own for own in ours.objects if own.category == true.category and own.manathan_distance(true) < 4)
            pairs += [(getattr(own, name), getattr(true, name)) for own in near]
    assert len(pairs) > 100 and len({true for _, true in pairs}) > 1
    # The bar looks the same at 63 and 64.
    assert np.mean([true == own or (name == "value" and (own, true) == (64, 63)) for own, true in pairs]) > 0.8


@needs_ram
@pytest.mark.parametrize(
    ("game", "classes"),
    [
        ("Freeway", "Chicken Car"),
        ("Kangaroo", "Player Child Fruit Bell"),
        ("Seaquest", "Player"),
        ("MsPacman", "Player"),
    ],
)
@pytest.mark.filterwarnings("ignore:The shipped", "ignore:This .* seldom")
def test_each_main_class_is_within_two_pixels_from_pixels(game, classes):
    ours, theirs = OCAtari(f"ALE/{game}-v5"), original(f"ALE/{game}-v5")
    errors = {name: [] for name in classes.split()}
    for _ in side_by_side(ours, theirs, 100):
        for own, other in zip(ours.objects, theirs.objects, strict=True):
            if other and other.category in errors:
                errors[other.category].append(np.abs(np.subtract(own.xy, other.xy)).max())
    assert all(np.median(own) <= 2 for own in errors.values()), errors


@needs_ram
@pytest.mark.parametrize(
    ("game", "source", "least"),
    [
        ("Pong", "pixels", 0.9),
        ("SpaceInvaders", "pixels", 0.95),
        ("MsPacman", "pixels", 0.9),
        ("Frogger", "pixels", 0.95),  # A car that comes round again has its old slot.
        ("Asterix", "pixels", 0.95),  # RAM keeps the objects while the screen is blank.
        # Their slots follow from positions alone.
        ("Seaquest", "ram", 0.9),
        ("Kangaroo", "ram", 0.9),
        ("Freeway", "ram", 0.9),
    ],
)
@pytest.mark.filterwarnings("ignore:The RAM objects", "ignore:The shipped", "ignore:This .* seldom")
def test_positions_agree_slot_by_slot(game, source, least):
    name = f"ALE/{game}-v5"
    seen, expected = map(np.array, zip(*side_by_side(OCAtari(name, source=source), original(name), 150), strict=True))
    assert seen.shape == expected.shape
    assert (abs(seen - expected)[(seen != 0) | (expected != 0)] <= 2).mean() > least


@needs_ram
def test_objects_have_ocataris_attributes():
    ours, theirs = OCAtari("ALE/Pong-v5"), original("ALE/Pong-v5")
    names = ("x", "y", "w", "h", "xy", "wh", "xywh", "center", "prev_xy", "dx", "dy", "h_coords", "hud", "visible")
    agreed = []
    for _ in itertools.islice(side_by_side(ours, theirs, 120), 20, None):
        for own, other in zip(ours.objects, theirs.objects, strict=True):
            if own and other:
                assert (own.category, type(own).__name__) == (other.category,) * 2
                close = [np.allclose(getattr(own, name), getattr(other, name), atol=2) for name in names]
                agreed.append([*close, own.rgb == other.rgb, own.iou(other) > 0.5, own.manathan_distance(other) < 3])
    assert len(agreed) > 200 and np.mean(agreed, axis=0).min() > 0.9


@needs_ram
@pytest.mark.parametrize(("obs_mode", "tolerance"), [("dqn", 1), ("ori", 0)])
def test_pictures_are_ocataris(obs_mode, tolerance):
    envs = (make("PongNoFrameskip-v4", obs_mode=obs_mode, buffer_window_size=3) for make in (OCAtari, original))
    with pytest.warns(UserWarning, match="frameskip=1"):
        pairs = list(side_by_side(*envs, 70))
    for seen, expected in pairs:
        assert (seen.shape, seen.dtype) == (expected.shape, expected.dtype)
        assert abs(seen.astype(int) - expected).max() <= tolerance


def test_it_is_a_gymnasium_env_that_ends_in_gymnasiums_order():
    check_env(OCAtari("ALE/Boxing-v5"), skip_render_check=True)
    env = OCAtari("ALE/Boxing-v5", max_episode_steps=1, render_mode="rgb_array", render_oc_overlay=True)
    env.reset(seed=0)
    assert env.step(0)[2:4] == (False, True) and env.render().shape[1] == 3 * 160


def test_a_kept_object_follows_the_game_and_a_state_can_be_restored():
    env = OCAtari("ALE/Boxing-v5")
    env.reset(seed=0)
    player, state = env.objects[0], env._clone_state()
    start = pickle.loads(pickle.dumps(player))
    first = [env.step(env.get_action_meanings().index("DOWN"))[0] for _ in range(10)]
    assert player.y > start.y + 10 and player.dy > 0 and start.category == "Player"
    assert env.ns_state[:2] == list(player.xy) == first[-1][-1, :2].tolist()
    env._restore_state(state)
    assert np.array_equal(first, [env.step(env.get_action_meanings().index("DOWN"))[0] for _ in range(10)])


def test_what_pixels_cannot_tell_is_refused():
    for options in ({"hud": True}, {"mode": "both"}):
        with pytest.raises(ValueError, match="cannot be known from pixels"):
            OCAtari(**{"env_name": "ALE/Pong-v5"} | options)
    env = OCAtari("ALE/Pong-v5")
    play(env, 1)
    with pytest.raises(AttributeError, match="value is misspelt or cannot be known from pixels"):
        _ = env.objects[0].value
    assert env.objects[0].orientation is None
    assert not env.objects[1] and env.objects[1].category == "NoObject"
    with pytest.raises(ValueError, match="no ALE game"):
        OCAtari("CartPole-v1")
    with pytest.raises((ValueError, FileNotFoundError), match="ocperception train Kaboom"):
        OCAtari("ALE/Kaboom-v5")


FRAME = np.zeros((210, 160, 3), np.uint8)


def show(slots, things, frame=FRAME):
    """One step of `{track: (name, x, y, w, h)}`. Gives the filled slots' boxes."""
    boxes = [(x, y, x + w, y + h) for _, x, y, w, h in things.values()]
    found = Detections(boxes, [thing[0] for thing in things.values()], track_ids=list(things))
    slots.update(found, np.zeros((len(found), 4)), [frame])
    return {slot: thing.xywh for slot, thing in enumerate(slots.objects) if thing}


def slots_of(capacities, **parts):
    return OCAtariSlots(replace(Layout.of_table(capacities), **parts))


@given(st.lists(st.dictionaries(st.integers(0, 9), st.integers(8, 150)), max_size=5))
def test_a_car_sits_in_the_slot_of_its_lane(steps):
    slots = OCAtariSlots(replace(layout_of("Freeway"), absences=()))
    for cars in steps:
        filled = show(slots, {lane: ("Car", x, 27 + 16 * lane, 8, 10) for lane, x in cars.items()})
        assert {slot - 2: round((y - 27) / 16) for slot, (_, y, _, _) in filled.items()} == {
            lane: lane for lane in cars
        }


def test_bricks_that_touch_are_one_block_in_the_slot_of_the_first():
    slots = OCAtariSlots(replace(layout_of("Breakout"), absences=()))
    bricks = [(0, 0), (1, 0), (2, 0), (4, 0), (16, 3), (17, 3)]
    filled = show(slots, {track: ("Block", 8 + 8 * x, 57 + 6 * y, 8, 6) for track, (x, y) in enumerate(bricks)})
    assert filled == {2: (8, 57, 24, 6), 6: (40, 57, 8, 6), 2 + 3 * 18 + 16: (136, 75, 16, 6)}


@pytest.mark.parametrize(("in_turn", "slot"), [(False, 0), (True, 2)])
def test_a_newcomer_takes_the_first_or_the_next_slot_and_a_missed_object_gets_its_own_again(in_turn, slot):
    slots = slots_of({"Jet": 3}, rules={"Jet": Rule("Jet", (0, 1, 2), in_turn=in_turn)})
    steps = [{track: ("Jet", 15 * track, 9, 4, 4) for track in tracks} for tracks in ([7, 8], [], [8], [8, 9])]
    assert [set(show(slots, things)) for things in steps] == [{0, 1}, set(), {1}, {1, slot}]


def test_an_object_out_of_view_is_held_and_then_rests_on_the_player():
    rules = {"Player": Rule("Player", (0,)), "Shot": Rule("Shot", (1,), shift=(0, ["y", 50, -3, 0]), size=(1, None))}
    shift = ["missed", 1, 0, {"player_x": 3}], ["missed", 1, 0, {"player_y": 1}]
    absence = Absence([1], (1, 8), ["alone", 0, True, False], shift)
    slots = slots_of({"Player": 1, "Shot": 1}, rules=rules, absences=[absence])
    assert not (player := slots._slot_objects[0]) and show(slots, {}) == {} and slots.objects[0] is player
    steps = [{0: ("Player", 20, 90, 8, 8)} | shot for shot in ({1: ("Shot", 23, 40, 2, 6)}, {}, {})]
    assert [show(slots, things)[1] for things in steps] == [(23, 37, 1, 6), (23, 37, 1, 6), (23, 91, 1, 6)]
    assert player.xy == (20, 90)  # Scripts keep this object from the reset.


def test_a_lost_object_keeps_its_course_until_another_comes_into_its_row():
    rules = {"Car": Rule("Car", (1,)), "Bus": Rule("Bus", (2,))}
    absence = Absence([1], (4, 4), ["replaced", 0, True, False], ({"course_x": 0}, 0))
    slots = slots_of({"Player": 1, "Car": 1, "Bus": 1}, rules=rules, absences=[absence])
    steps = [{1: ("Car", 10, 50, 4, 4)}, {1: ("Car", 13, 50, 4, 4)}, {}, {2: ("Bus", 90, 80, 4, 4)}, {}]
    assert [show(slots, things)[1][0] for things in steps] == [10, 13, 16, 19, 22]
    assert set(show(slots, {3: ("Bus", 90, 51, 4, 4)})) == {2}


def test_a_splinter_gets_no_slot_and_a_double_hands_back_its_own():
    slots = slots_of({"Jet": 3}, rules={"Jet": Rule("Jet", (0, 1, 2), listed=["w", 2, False, True], in_turn=True)})
    jet, double, splinter = ("Jet", 9, 9, 8, 8), ("Jet", 10, 11, 8, 8), ("Jet", 70, 9, 2, 2)
    steps = {1: jet, 2: splinter}, {1: jet, 3: double}, {3: double}
    assert [list(show(slots, things)) for things in steps] == [[0], [0, 1], [0]]


def test_fixtures_are_there_only_while_the_frame_shows_them():
    probes = [(x, 5, 0xFF0000) for x in range(10, 14)]
    fixtures = [
        Fixture(0, "Door", (10, 4, 4, 3), probes, {"orientation": "W"}),
        Fixture(1, "Bar", (10, 4, 4, 3), probes, {"value": 5}, is_gauge=True),
    ]
    slots, frame = slots_of({"Door": 1, "Bar": 1}, fixtures=fixtures, meanings={"Bar": ["WIDTH"]}), FRAME.copy()
    states = []
    for length in (0, 2, 3):
        frame[5, 10 : 10 + length] = 255, 0, 0
        show(slots, {}, frame)
        states.append(slots.state())
    assert states == [[0, 0, 0], [0, 0, 2], [10, 4, 3]]
    assert slots.objects[0].orientation == Orientation.W != Orientation.E and slots.objects[1].value_diff == 1
    frame[5, 13] = 255, 0, 0
    assert show(slots, {}, frame)[1][2] == 4 and slots.objects[1].value == 5  # A full gauge may stand for more.
