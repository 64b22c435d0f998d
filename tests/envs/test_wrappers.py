"""What holds for the pixel wrapper and its RAM twin alike."""

import random
import warnings

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.atari_wrappers import AtariWrapper
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from support import play, vectors

from ocperception import Detections, MOCObjectWrapper, ObjectWrapper, RAMObjectWrapper, SlotSchema, load_bundle
from ocperception.core.extras import is_installed


@pytest.fixture(params=[MOCObjectWrapper, RAMObjectWrapper])
def wrap(request):
    return request.param


def pong(**options):
    return gym.make("ALE/Pong-v5", **options)


@pytest.mark.parametrize("game", ["Pong", "Boxing"])
def test_both_env_checkers_pass_silently(wrap, game):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_env(wrap(gym.make(f"ALE/{game}-v5")), skip_render_check=True)
        sb3_check_env(wrap(gym.make(f"ALE/{game}-v5")))
    # Gymnasium says this of every wrapped env.
    assert [str(w.message) for w in caught if "different from the unwrapped" not in str(w.message)] == []


def test_observations_are_new_arrays_inside_the_space(wrap):
    env = wrap(pong())
    trajectory = play(env, 200)
    assert all(observation in env.observation_space for observation, _ in trajectory)
    assert not np.shares_memory(trajectory[-1][0], trajectory[-2][0])
    assert set(trajectory[-1][1]["objects"].labels) >= {"Player", "Enemy"}


def test_the_same_seed_gives_the_same_vectors_and_a_reset_leaves_nothing(wrap):
    env = wrap(pong())
    first = play(env, 80)
    again = play(env, 80)
    assert all(
        np.array_equal(a[0], b[0]) and a[1]["objects"] == b[1]["objects"] for a, b in zip(first, again, strict=True)
    )
    assert not again[0][0].reshape(3, 5)[:, 3:].any()
    # The reset's frame draws a ball, in the corner, that RAM does not list.
    objects, names = again[0][1]["objects"], ["Player", "Ball"] if wrap is MOCObjectWrapper else ["Player"]
    assert (objects.labels.tolist(), objects.track_ids.tolist()) == (names, [*range(len(names))])


@pytest.mark.parametrize("device", ["auto", "torch-cpu"])
def test_global_random_state_and_threads_are_left_alone(device):
    def state():
        numpy_state = np.random.get_state()  # noqa: NPY002
        return (
            random.getstate(),
            numpy_state[1].tolist(),
            numpy_state[2],
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
        )

    before = state()
    play(MOCObjectWrapper(pong(), device=device), 5)
    if is_installed("ocatari"):
        play(RAMObjectWrapper(pong(), position_noise=1, dropout=0.1), 5)
    assert state() == before


def test_when_a_point_ends_the_ball_goes_at_once_and_returns_at_rest(wrap):
    env = wrap(pong())
    env.reset(seed=0)
    steps = [(*env.step(0)[:2], (env.frame[34:194] == 236).any()) for _ in range(200)]
    ball = np.array([observation[5:10] for observation, _, _ in steps])
    points = [index for index, (_, reward, _) in enumerate(steps) if reward]
    serves = np.flatnonzero(np.diff(ball[:, 0]) > 0) + 1
    assert len(points) >= 3 and len(serves) >= 3
    assert ball[:, 0].tolist() == [drawn for _, _, drawn in steps]
    assert not ball[np.add(points[:3], 1)].any()
    assert not ball[serves, 3:].any()


@pytest.mark.parametrize(("options", "ending"), [({}, (True, False)), ({"max_episode_steps": 30}, (False, True))])
def test_rewards_endings_and_info_pass_through(wrap, options, ending):
    env, plain = wrap(pong(**options)), pong(**options)
    env.reset(seed=1), plain.reset(seed=1)
    while True:
        (_, *ours, info), (_, *theirs, plain_info) = env.step(0), plain.step(0)
        assert ours == theirs and plain_info.items() <= info.items()
        if any(ours[1:]):
            break
    assert tuple(ours[1:]) == ending


def test_the_spec_rebuilds_the_env_with_its_options(wrap):
    env = wrap(pong(), features=("x", "y", "w"))
    rebuilt = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert rebuilt.observation_space == env.observation_space and env.observation_space.shape == (9,)
    np.testing.assert_array_equal(vectors(rebuilt, 30), vectors(env, 30))


def test_restore_state_brings_back_the_emulator_the_sticky_action_and_the_tracks(wrap):
    env, rng = wrap(gym.make("ALE/Boxing-v5", render_mode="rgb_array")), np.random.default_rng(0)
    env.reset(seed=0)

    def play_on(actions):
        return [(step[0].tolist(), step[4]["objects"]) for step in map(env.step, actions)]

    for actions in rng.integers(18, size=(40, 6)):
        moment = play_on([actions[0]] * 2)[-1][0]
        snapshot, picture = env.clone_state(), env.render()
        first = play_on(actions[1:])
        assert env.restore_state(snapshot).tolist() == moment
        np.testing.assert_array_equal(env.render(), picture)
        assert play_on(actions[1:]) == first
    with pytest.raises(ValueError, match="another kind of env"):
        wrap(pong()).restore_state(snapshot)


def test_render_draws_objects_on_request_only(wrap):
    plain, drawn = (wrap(pong(render_mode="rgb_array"), show_objects=show) for show in (False, True))
    play(plain, 30), play(drawn, 30)
    np.testing.assert_array_equal(plain.render(), plain.frame)
    changed = (drawn.render()[::3, ::3] != plain.render()).any(axis=2)
    assert 0 < changed.mean() < 0.05


@pytest.mark.parametrize(
    ("make", "fix"),
    [
        (lambda: pong(obs_type="ram"), "obs_type='rgb'"),
        (lambda: pong(obs_type="grayscale"), "obs_type='rgb'"),
        (lambda: gym.wrappers.GrayscaleObservation(pong()), "Remove GrayscaleObservation"),
        (lambda: gym.wrappers.ReshapeObservation(pong(), (160, 210, 3)), "Remove ReshapeObservation"),
        (lambda: gym.wrappers.FrameStackObservation(pong(), 4), "Remove FrameStackObservation"),
        (lambda: gym.wrappers.DtypeObservation(pong(), np.float32), "Remove DtypeObservation"),
        (lambda: MOCObjectWrapper(pong()), "Apply one object wrapper"),
        pytest.param(
            lambda: AtariWrapper(pong()),
            "Remove WarpFrame.*AtariWrapper",
            marks=pytest.mark.skipif(not is_installed("cv2"), reason="needs OpenCV"),
        ),
    ],
)
def test_unusable_envs_are_refused_with_the_fix(wrap, make, fix):
    with pytest.raises(ValueError, match=fix):
        wrap(make())


def test_a_vector_env_is_refused_with_the_fix(wrap):
    with pytest.raises(TypeError, match="wrap each env inside it"):
        wrap(gym.vector.SyncVectorEnv([pong]))


def test_another_mode_and_difficulty_give_one_warning(wrap):
    with pytest.warns(UserWarning, match="mode=1, difficulty=1") as caught:
        play(wrap(pong(mode=1, difficulty=1)), 3)
    assert len(caught) == 1 and caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
def test_the_default_mode_by_number_gives_no_warning(wrap):
    assert wrap(pong(mode=0, difficulty=0)).atari_setup.departures() == []


def test_own_detectors_may_be_functions_or_bundles():
    bundle = load_bundle("Pong")
    expected = vectors(MOCObjectWrapper(pong()), 30)
    for detector in (bundle, lambda frame: bundle.perceive(frame[None])[0]):
        np.testing.assert_array_equal(vectors(ObjectWrapper(pong(), detector, bundle.schema), 30), expected)


def test_own_detectors_may_find_nothing_but_must_return_detections():
    schema = SlotSchema({"Ball": 1})
    assert not vectors(ObjectWrapper(pong(), lambda frame: Detections(), schema), 2).any()
    with pytest.raises(TypeError, match="must return Detections"):
        ObjectWrapper(pong(), lambda frame: [], schema).reset()
