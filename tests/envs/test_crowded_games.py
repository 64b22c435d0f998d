"""Flicker, crowds and optional classes on pixels, with the shipped weights."""

import warnings
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from support import play

from ocperception import MOCObjectWrapper, load_bundle, make_env
from ocperception.games import checked_games


def falling_shots(env):
    """Steps in which a shot is in the slots while the player never fires."""
    env.reset(seed=0)
    return sum("Bullet" in env.step(0)[4]["objects"].labels for _ in range(200))


def test_enemy_shots_show_on_the_plain_env():
    true = falling_shots(make_env("SpaceInvaders", source="ram"))
    assert abs(falling_shots(MOCObjectWrapper(gym.make("ALE/SpaceInvaders-v5"))) - true) < 0.1 * true


@pytest.mark.parametrize("game", checked_games())
def test_make_env_is_silent_and_stays_in_its_space(game):
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", "The shipped Riverraid bundle is graded weak")  # For reporting houses.
        env = make_env(game)
        assert all(observation in env.observation_space for observation, _ in play(env, 60))
    spec = load_bundle(game).spec
    assert spec == replace(checked_games()[game].spec, turns=spec.turns)  # Only a bundle has measured those.


@pytest.mark.parametrize("frameskip", [1, 4])
@pytest.mark.filterwarnings("ignore:The MsPacman bundle was made")
def test_ghosts_keep_their_ids_through_flicker(frameskip):
    steps = play(make_env("MsPacman", frameskip=frameskip), 640 // frameskip)[-160 // frameskip :]
    ghosts = [info["objects"][info["objects"].labels == "Ghost"] for _, info in steps]
    assert np.mean([len(own) for own in ghosts]) > 3.5
    assert len(set(np.concatenate([own.track_ids for own in ghosts]))) <= 5


def test_by_arrival_aliens_keep_their_slots_while_others_die():
    env = make_env("SpaceInvaders", slot_order="arrival")
    slots = np.array([observation for observation, _ in play(env, 250)[10:]]).reshape(-1, 44, 5)[:, 8:]
    assert slots[0, :, 0].all() and slots[-1, :, 0].sum() < 34
    alive = slots[-1, :, 0] > 0
    places = slots[:, alive, 1:3] * (80, 105)
    formation = places - np.median(places - places[0], axis=1, keepdims=True)
    seen = slots[:, alive, 0] > 0
    assert seen.mean() > 0.98 and np.abs(formation - places[0])[seen].max() < 6


def test_pills_are_an_opt_in_part_of_both_twins():
    pixels, ram = (make_env("MsPacman", source=source, include=["Pill"]) for source in ("pixels", "ram"))
    assert pixels.observation_space == ram.observation_space != make_env("MsPacman").observation_space
    seen, true = ((play(env, 120)[-1][1]["objects"].labels == "Pill").sum() for env in (pixels, ram))
    assert true < 150 and abs(seen - true) <= 5
    assert "Pill" not in play(make_env("MsPacman"), 5)[-1][1]["objects"].labels
