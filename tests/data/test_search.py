import numpy as np
import pytest

from ocperception.data.collect import collect_dataset
from ocperception.data.dataset import Stacks
from ocperception.data.labels import Labels
from ocperception.data.search.frontier import Frontier
from ocperception.data.search.refills import Refills, find_refills
from ocperception.data.search.score import climb_scores
from ocperception.envs.make import make_frame_env


@pytest.mark.parametrize(
    ("game", "refills"), [("MsPacman", Refills(123)), ("Carnival", Refills(None, {3: 40})), ("Riverraid", Refills(64))]
)
def test_lives_and_bullets_are_found_and_the_game_is_left_alone(game, refills):
    env = make_frame_env(game)
    env.reset(seed=0)
    before = env.unwrapped.ale.getRAM()
    assert find_refills(env.unwrapped.ale, np.random.default_rng(0)) == refills
    np.testing.assert_array_equal(env.unwrapped.ale.getRAM(), before)


def test_search_reaches_later_levels_and_a_held_out_one_is_only_tested(tmp_path, monkeypatch):
    # However few its rewards, a route into later levels needs no second search.
    monkeypatch.setattr("ocperception.data.search.route._STUCK_REWARDS", 1)
    monkeypatch.delattr("ocperception.data.search.route.climb_scores")
    sizes = {"train": 80, "test": 80}
    collect_dataset("Riverraid", tmp_path / "data", sizes, search_steps=5000, hold_out=[2], progress=False)
    train, test = ({Labels(Stacks(tmp_path / "data", own))[index, 3].level for index in range(80)} for own in sizes)
    assert 2 not in train and 2 in test and max(train | test) >= 3


def test_the_second_search_gives_an_unbroken_route_to_a_score_that_random_play_does_not_reach():
    env, rng = make_frame_env("Breakout", repeat_action_probability=0.0), np.random.default_rng(0)
    env.reset(seed=0)
    ale, refills = env.unwrapped.ale, Refills(57)
    route = climb_scores(ale, 4000, refills, rng)
    ale.restoreState(route[0].start)
    replayed = sum(refills.step(ale, action)[0] for leg in route for action in leg.actions)
    assert replayed == sum(leg.reward for leg in route) >= 8


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("Pong", {"hold_out": [2]}, "held out only"),
        ("MsPacman", {"hold_out": [1]}, "hold_out.* 2; got 1"),
        ("Pong", {"search_steps": -1}, "search_steps"),
        (np.zeros((80, 32, 32, 3), np.uint8), {"search_steps": 10}, "apply to an ALE game"),
    ],
)
def test_a_reach_that_cannot_be_met_is_refused(tmp_path, source, options, cause):
    with pytest.raises(ValueError, match=cause):
        collect_dataset(source, tmp_path / "data", {"train": 4}, progress=False, **options)


def test_the_frontier_returns_to_what_is_rare():
    frontier, rng = Frontier((32, 32)), np.random.default_rng(0)
    rooms = np.zeros((2, 32, 32), np.uint8)
    rooms[1, 20, 20] = 6
    assert [frontier.see(rooms[0], lambda: "hall") for _ in range(50)][-1] == 50
    assert frontier.see(rooms[1], lambda: "cellar") == 1
    assert [frontier.choose(rng) for _ in range(5)] == ["cellar"] * 5
    assert "hall" in {frontier.choose(rng) for _ in range(100)}
