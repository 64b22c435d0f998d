"""The RAM objects of all games, against the real emulator."""

import functools
from collections import Counter
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from support import needs_ram, play

from ocperception.core.boxes import inside_larger
from ocperception.core.detections import Detections
from ocperception.envs.atari.frames import FrameFinder
from ocperception.envs.atari.ram_decoder import RamDecoder
from ocperception.envs.make import make_env, make_frame_env
from ocperception.envs.wrappers.ram import RAMObjectWrapper
from ocperception.games import checked_games, find_game
from ocperception.games.drawn_rules import AlwaysDrawn, HasColors
from ocperception.perception.tracking.tracker import Tracker

GAMES = {name: game.spec for name, game in checked_games().items()}
every_game = pytest.mark.parametrize("name", GAMES)

# `drawn` takes `AlwaysDrawn` on trust, so the tests look for those classes' colours themselves.
PROOFS_OF_ALWAYS_DRAWN = {
    "Boxing": {"Player": HasColors((0xD6D6D6,), share=0.2), "Enemy": HasColors((0x000000,), share=0.2)},
    "Pong": {
        "Player": HasColors((0x5CBA5C,), share=0.9),
        "Ball": HasColors((0xECECEC,), share=0.25),
        "Enemy": HasColors((0xD5824A,), share=0.9),
    },
}


def actions(env, count, seed=0):
    """Random actions, each kept for four steps so that the player gets about."""
    return np.random.default_rng(seed).integers(env.action_space.n, size=count).repeat(4)[:count].tolist()


@functools.cache
def recording(name, steps=400, frameskip=4):
    """For each step: the frames that `make_env` sees, the RAM, and its objects."""
    env = make_frame_env(name, frameskip=frameskip)
    ale, decoder, moments = env.unwrapped.ale, RamDecoder(GAMES[name]), []
    finder = FrameFinder(env, 2 if GAMES[name].flickers else 1)
    env.reset(seed=0)
    decoder.reset(ale.getRAM())
    for action in actions(env, steps):
        frame, _, terminated, _, _ = env.step(action)
        frames = list(finder.behind(frame)[::-1])
        moments.append((frames, ale.getRAM(), decoder.decode(ale.getRAM())))
        if terminated:
            break
    return moments


def visible(name, frames, objects):
    """Whether any of the frames shows each object, judged by pixels in every class."""
    game = find_game(name)
    rules = {
        label: PROOFS_OF_ALWAYS_DRAWN[name][label] if isinstance(rule, AlwaysDrawn) else rule
        for label, rule in game.drawn_rules.items()
    }
    return np.any([replace(game, drawn_rules=rules).drawn(frame, objects) for frame in frames], axis=0)


@every_game
def test_objects_are_distinct_in_bounds_and_within_capacity(name):
    game = GAMES[name]
    assert game.schema.class_names[0] == "Player"
    capacities = Counter({kind.name: kind.capacity for kind in game.schema.classes})
    for frames, _, objects in recording(name):
        assert frames[0].shape[:2] == game.schema.frame_size
        assert (objects.boxes[:, :2] >= game.playfield[:2]).all()
        assert (objects.boxes[:, 2:] <= game.playfield[2:]).all()
        assert (objects.boxes[:, :2] < objects.boxes[:, 2:]).all()
        assert len(set(zip(objects.labels, map(tuple, objects.boxes), strict=True))) == len(objects)
        assert Counter(objects.labels.tolist()) <= capacities


@every_game
def test_reported_objects_are_drawn(name):
    blinking = {("MsPacman", "PowerPill"): 0.45, ("MsPacman", "Ghost"): 0.85, ("SpaceInvaders", "Player"): 0.8}
    reported, shown = Counter(), Counter()
    for frames, _, objects in recording(name):
        reported.update(objects.labels.tolist())
        shown.update(objects.labels[visible(name, frames, objects)].tolist())
    assert len(reported) >= min(2, len(GAMES[name].schema.classes))
    for label, count in reported.items():
        always = isinstance(find_game(name).drawn_rules[label], AlwaysDrawn)
        assert shown[label] / count >= (1 if always else blinking.get((name, label), 0.9)), label


@pytest.mark.parametrize("name", PROOFS_OF_ALWAYS_DRAWN)
def test_the_proofs_of_always_drawn_fail_for_misplaced_boxes(name):
    for frames, _, objects in recording(name)[::20]:
        misplaced = Detections(objects.boxes + np.array([10, 0, 10, 0]), objects.labels)
        assert not visible(name, frames, misplaced).all()
        assert find_game(name).drawn(frames[0], objects).all()


@pytest.mark.parametrize(
    ("name", "label", "color"),
    [
        ("Carnival", "Player", (66, 158, 130)),
        ("Carnival", "Duck", (187, 187, 53)),
        ("MsPacman", "Player", (210, 164, 74)),
        ("MsPacman", "Ghost", (200, 72, 72)),
        ("Pong", "Player", (92, 186, 92)),
        ("Pong", "Ball", (236, 236, 236)),
        ("Pong", "Enemy", (213, 130, 74)),
        ("Riverraid", "Helicopter", (0, 0, 148)),
        ("SpaceInvaders", "Shield", (181, 83, 40)),
        ("Tennis", "Ball", (236, 236, 236)),
        ("Tennis", "BallShadow", (74, 74, 74)),
    ],
)
def test_boxes_cover_the_sprites_within_a_pixel(name, label, color):
    _, top, _, bottom = GAMES[name].playfield
    total = missed = 0
    for frames, _, objects in recording(name)[::4]:
        sprite = (frames[0][:bottom] == color).all(axis=-1)
        total += sprite[top:].sum()
        for x0, y0, x1, y1 in objects.boxes[np.char.endswith(objects.labels, label)].astype(int):
            sprite[max(y0 - 1, 0) : y1 + 1, max(x0 - 1, 0) : x1 + 1] = False
        missed += sprite[top:].sum()
    assert missed < 0.02 * total


@every_game
def test_a_blank_frame_shows_nothing(name):
    frames, _, objects = recording(name)[100]
    assert not visible(name, [np.ones_like(frames[0])], objects).any()
    assert find_game(name).drawn(frames[0], Detections()).shape == (0,)
    assert (
        find_game("Unchecked").drawn(frames[0], objects).any()
        and not find_game("Unchecked").drawn(0 * frames[0], objects).any()
    )


@every_game
@needs_ram
def test_objects_need_no_history_and_do_not_depend_on_the_hud(name):
    with_hud = RamDecoder(GAMES[name], hud=True)
    with_hud.reset(recording(name)[0][1])
    for _, ram, objects in recording(name)[::-7]:
        assert RamDecoder(GAMES[name]).decode(ram) == objects
    for _, ram, objects in recording(name):
        everything = with_hud.decode(ram)
        assert len(everything) > len(objects)
        assert everything[np.isin(everything.labels, GAMES[name].schema.class_names)] == objects


@every_game
def test_neighbours_resets_and_restores_change_nothing(name):
    env, neighbour = (make_env(name, source="ram", repeat_action_probability=0.0) for _ in range(2))
    script = actions(env, 80)
    first, _ = env.reset(seed=1)
    alone = [env.step(action)[0] for action in script]

    neighbour.reset()
    np.testing.assert_array_equal(env.reset(seed=1)[0], first)
    for step, action in enumerate(actions(env, 80, seed=3)):
        neighbour.step(action)
        if step == 60:
            snapshot = env.clone_state()
        np.testing.assert_array_equal(env.step(script[step])[0], alone[step])

    np.testing.assert_array_equal(env.restore_state(snapshot), alone[59])
    np.testing.assert_array_equal([env.step(action)[0] for action in script[60:]], alone[60:])


@every_game
def test_dynamics_and_objects_equal_those_of_the_plain_env(name):
    env, plain = make_env(name, source="ram"), RAMObjectWrapper(gym.make(f"ALE/{name}-v5"))
    np.testing.assert_array_equal(env.reset(seed=5)[0], plain.reset(seed=5)[0])
    for action in actions(env, 120):
        ours, theirs = env.step(action), plain.step(action)
        assert ours[1:4] == theirs[1:4]
        np.testing.assert_array_equal(env.unwrapped.ale.getRAM(), plain.unwrapped.ale.getRAM())
        np.testing.assert_array_equal(ours[0], theirs[0])
        assert ours[0] in env.observation_space


def test_ms_pacman_is_right_at_reset_and_pills_are_optional():
    env = RAMObjectWrapper(gym.make("ALE/MsPacman-v5"), include=("Pill",))
    assert env.schema.classes[:-1] == GAMES["MsPacman"].schema.classes
    assert gym.make(env.spec).observation_space == env.observation_space
    objects = env.reset(seed=0)[1]["objects"]
    assert (abs(objects.centers[objects.labels == "Ghost"] - (80, 70)) < 25).all()
    assert (objects.labels == "Pill").sum() == 150
    score = 0
    for action in actions(env, 110):
        _, reward, _, _, info = env.step(action)
        score += reward
    assert (info["objects"].labels == "Pill").sum() == 150 - score / 10 < 150


@pytest.mark.parametrize(("name", "include"), [("MsPacman", "Pill"), ("MsPacman", ["Pil"]), ("Pong", ["Pill"])])
def test_unknown_optional_classes_are_refused(name, include):
    with pytest.raises(ValueError, match=f"include for {name} must be"):
        GAMES[name].including(include)


@pytest.mark.parametrize(("frameskip", "steps"), [(1, 700), (4, 175)])
def test_flickering_ghosts_keep_their_slots(frameskip, steps):
    """The tracker gets only what is drawn, as it would from a perfect pixel detector."""
    tracker, ids, hidden = Tracker(GAMES["MsPacman"].schema), [], 0
    for frames, _, objects in recording("MsPacman", steps, frameskip):
        shown = visible("MsPacman", frames, objects)
        tracked = tracker.track(objects[shown]).objects
        hidden += (objects.labels[~shown] == "Ghost").sum()
        ids += tracked.track_ids[tracked.labels == "Ghost"].tolist()
    assert hidden > 10
    assert len(set(ids)) == 4


def test_the_tennis_player_obeys_the_agent_at_both_ends():
    env = make_env("Tennis", source="ram", repeat_action_probability=0.0)
    meanings = env.unwrapped.get_action_meanings()
    env.reset(seed=0)
    ends = set()
    for _ in range(40):
        snapshot, reached = env.clone_state(), []
        for direction in ("LEFT", "RIGHT"):
            env.restore_state(snapshot)
            for _ in range(5):
                objects = env.step(meanings.index(direction))[4]["objects"]
            reached.append(objects.centers[0])
        assert objects.labels[0] == "Player"
        assert find_game("Tennis").drawn(env.frame, objects)[:2].all()  # Pink at either end.
        if reached[1][0] - reached[0][0] > 20:
            ends.add("far" if reached[0][1] < 100 else "near")
        if len(ends) == 2:
            break
        env.restore_state(snapshot)
        for _ in range(45):
            env.step(meanings.index("FIRE"))
    assert ends == {"far", "near"}


@needs_ram
def test_a_game_without_a_module_gets_ocataris_objects_with_a_warning():
    with pytest.warns(UserWarning, match="KingKong are OCAtari's, and have not been compared with the screen"):
        env = make_env("KingKong", source="ram")
    assert {name for _, info in play(env, 100) for name in info["objects"].labels} >= {"Player", "Enemy"}


@needs_ram
@pytest.mark.parametrize("name", ["Adventure", "Robotank", "Tetris"])
def test_games_that_ocatari_cannot_decode_are_refused_by_name(name):
    with pytest.raises(ValueError, match=f"OCAtari .* {name}"):
        make_env(name, source="ram")


def test_occlusion_hides_only_objects_inside_larger_ones():
    plain, occluded = (play(make_env("Tennis", source="ram", occlusion=chance), 400) for chance in (0, 1))
    changed = [info["objects"] for (a, info), (b, _) in zip(plain, occluded, strict=True) if (a != b).any()]
    assert changed and inside_larger(changed[0].boxes).any()
    np.testing.assert_array_equal(*([vector[:10] for vector, _ in steps] for steps in (plain, occluded)))
