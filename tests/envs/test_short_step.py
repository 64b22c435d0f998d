"""On a plain ALE env, a step takes a short way, which must never show."""

import gymnasium as gym
import numpy as np
import pytest

from ocperception import MOCObjectWrapper, load_bundle
from ocperception.core.schema import LOOKS

pytestmark = pytest.mark.filterwarnings("ignore:The shipped")


class LongWay(MOCObjectWrapper):
    def observe_objects(self, frame):
        return super().observe_objects(frame)


def assert_same(ours, theirs):
    np.testing.assert_array_equal(ours[0], theirs[0])
    assert ours[1:] == theirs[1:]


@pytest.mark.parametrize(
    ("game", "options", "added"),
    [
        ("Tutankham", {}, (*LOOKS, "scenery", "controls")),
        ("Alien", {}, ()),  # Its frames alternate.
        ("AirRaid", {"observation": "tokens"}, ()),
        ("Kangaroo", {"observation": "planes", "classes": ("Player", "Child")}, ()),
    ],
)
def test_it_gives_the_same_and_later_steps_leave_that_alone(game, options, added):
    features = (*load_bundle(game).schema.chosen_features, *added)
    short, long = (own(gym.make(f"ALE/{game}-v5"), features=features, **options) for own in (MOCObjectWrapper, LongWay))
    plays = []
    for env in (short, long):
        steps, frames = [env.reset(seed=0)], []
        for step, action in enumerate(np.random.default_rng(0).integers(env.action_space.n, size=160)):
            steps.append(env.step(action))
            frames += [env.frame] * (step % 3 == 0)
            if step == 80:
                snapshot = env.clone_state()
            if step == 100:
                steps.append((env.restore_state(snapshot),))
            if step == 130:
                steps.append(env.reset())
        plays.append((steps, frames))
    assert short._painter is not None
    for ours, theirs in zip(plays[0][0], plays[1][0], strict=True):
        assert_same(ours, theirs)
    np.testing.assert_array_equal(plays[0][1], plays[1][1])


def fail_once(env):
    with pytest.raises(IndexError):
        env.step(99)


@pytest.mark.parametrize(
    "change",
    [fail_once, lambda env: env.env.step(1), lambda env: setattr(env.unwrapped, "_frameskip", 1)],
)
def test_the_env_may_be_disturbed(change):
    envs = [own(gym.make("ALE/SpaceInvaders-v5")) for own in (MOCObjectWrapper, LongWay)]
    for env in envs:
        env.reset(seed=0)
    for step in range(60):
        for env in envs if step == 40 else ():
            change(env)
        assert_same(*(env.step(step % 6) for env in envs))


def test_others_get_frames_that_they_may_keep():
    env, bare = MOCObjectWrapper(gym.make("ALE/Pong-v5")), gym.make("ALE/Pong-v5")
    for own in (env, bare):
        own.reset(seed=0)
        for _ in range(20):
            own.step(0)
    np.testing.assert_array_equal(*([own.step(2)[0] for _ in range(5)] for own in (env.env, bare)))
