"""The drop-in, against the real OCAtari wherever that is installed."""

import itertools
import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from support import needs_ram, play

from ocperception import Detections
from ocperception.compat import OCAtari
from ocperception.compat.layouts import layout_of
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


def test_another_games_slots_come_with_a_warning_and_its_player_can_be_kept():
    with pytest.warns(UserWarning, match="other slots than OCAtari's"):
        env = OCAtari("ALE/Asterix-v5")
    env.reset(seed=0)
    player = env.objects[0]
    assert not player and player.category == "Player" and env.ns_state[:2] == [0, 0]
    for _ in range(30):
        env.step(0)
    assert player and env.ns_state[:2] == list(player.xy)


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
        # Their slots follow from positions alone.
        ("Seaquest", "ram", 0.9),
        ("Kangaroo", "ram", 0.9),
        ("Freeway", "ram", 0.9),
    ],
)
@pytest.mark.filterwarnings("ignore:The RAM objects")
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
    for options in ({"hud": True}, {"mode": "both"}, {"env_name": "ALE/Skiing-v5"}):
        with pytest.raises(ValueError, match="cannot be known from pixels"):
            OCAtari(**{"env_name": "ALE/Pong-v5"} | options)
    env = OCAtari("ALE/Pong-v5")
    play(env, 1)
    for name in ("orientation", "value"):
        with pytest.raises(AttributeError, match=f"Player.{name} is misspelt or cannot be known from pixels"):
            getattr(env.objects[0], name)
    assert not env.objects[1] and env.objects[1].category == "NoObject"
    with pytest.raises(ValueError, match="no ALE game"):
        OCAtari("CartPole-v1")
    with pytest.raises((ValueError, FileNotFoundError), match="ocperception train Kaboom"):
        OCAtari("ALE/Kaboom-v5")


@given(st.lists(st.dictionaries(st.integers(0, 12), st.tuples(st.integers(0, 150), st.integers(0, 9))), max_size=5))
def test_a_car_sits_in_the_slot_of_its_lane(steps):
    slots = OCAtariSlots({"Chicken": 2, "Car": 10}, layout_of("Freeway"))
    for cars in steps:
        boxes = [(x, 27 + 16 * lane, x + 8, 37 + 16 * lane) for x, lane in cars.values()]
        slots.update(Detections(boxes, ["Car"] * len(cars), track_ids=list(cars)), ())
        filled = {slot - 2: (car.y - 27) // 16 for slot, car in enumerate(slots.objects) if car}
        assert filled == {lane: lane for _, lane in cars.values()}
