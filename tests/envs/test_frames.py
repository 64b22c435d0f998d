"""The frames behind an observation: flicker, max-pooling, and wrappers between the emulator and ours."""

import threading
import warnings

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.atari_wrappers import EpisodicLifeEnv, FireResetEnv, MaxAndSkipEnv, NoopResetEnv
from support import needs, play, vectors

from ocperception import MOCObjectWrapper, RAMObjectWrapper, load_bundle, make_env

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:The shipped .* graded")
FLICKERING = [
    *("AirRaid", "Alien", "Asteroids", "BattleZone", "DoubleDunk", "Frogger"),
    *("Krull", "MarioBros", "MsPacman", "Pooyan", "SpaceInvaders", "StarGunner"),
]


class OwnPool(gym.Wrapper):
    """As Tianshou's and many scripts': it keeps no buffer, and does not say how many frames it skips."""

    def __init__(self, env, skip):
        super().__init__(env)
        self.times = range(skip)

    def step(self, action):
        frames, total = [], 0.0
        for _ in self.times:
            frame, reward, terminated, truncated, info = self.env.step(action)
            frames.append(frame)
            total += reward
            if terminated or truncated:
                break
        return np.max(frames[-2:], axis=0), total, terminated, truncated, info


class Raised(gym.ObservationWrapper):
    """It draws into the frame that it is given, and counts its calls."""

    calls = 0

    def observation(self, frame):
        self.calls += 1
        frame[:] = np.roll(frame, -6, axis=0)
        return frame


class RaisedInStep(gym.Wrapper):
    def step(self, action):
        frame, *rest = self.env.step(action)
        return np.roll(frame, -6, axis=0), *rest


class Noisy(gym.ObservationWrapper):
    def observation(self, frame):
        return frame ^ (self.np_random.random(frame.shape) < 0.001).astype(np.uint8)


def full_size_preprocessing(env, skip):
    return gym.wrappers.AtariPreprocessing(env, 0, skip, screen_size=(160, 210), grayscale_obs=False)


def plain(game, **options):
    return gym.make(f"ALE/{game}-v5", **options)


def pooled(game, pool=MaxAndSkipEnv, **options):
    return pool(plain(game, frameskip=1, **options), 4)


POOLS = [
    MaxAndSkipEnv,
    gym.wrappers.MaxAndSkipObservation,
    OwnPool,
    pytest.param(full_size_preprocessing, marks=needs("cv2")),
]


@pytest.mark.parametrize("game", FLICKERING)
def test_the_one_line_gives_the_vectors_of_make_env_and_of_single_frames(game):
    one_line = vectors(MOCObjectWrapper(plain(game)), 60)
    np.testing.assert_array_equal(one_line, vectors(make_env(game), 60))
    np.testing.assert_array_equal(one_line, vectors(MOCObjectWrapper(pooled(game)), 60))


def test_the_one_line_reports_the_rocks_that_the_observation_never_shows():
    bundle, env = load_bundle("Asteroids"), MOCObjectWrapper(plain("Asteroids"))
    rocks = [(info["objects"].labels == "Asteroid").sum() for _, info in play(env, 400)]
    assert np.mean(rocks) > 4.5 and "Asteroid" not in bundle.perceive(env.frame[None])[0].labels


def test_the_overlay_shows_the_rocks_too():
    env = make_env("Asteroids", render_mode="rgb_array", show_objects=True)
    objects = play(env, 30)[-1][1]["objects"]
    x, y = objects[objects.labels == "Asteroid"].centers.astype(int).T
    assert len(x) and env.render()[3 * y, 3 * x].any(axis=1).all() and not env.frame[y, x].any()


def test_every_ghost_that_is_drawn_in_a_step_is_seen_in_it():
    env, frames = make_env("MsPacman"), plain("MsPacman", frameskip=1)
    colors = [(200, 72, 72), (198, 89, 179), (84, 184, 153), (180, 122, 48)]
    env.reset(seed=0), frames.reset(seed=0)
    drawn, missed = 0, 0
    for action in np.random.default_rng(0).integers(9, size=300):
        objects = env.step(action)[4]["objects"]
        screens = np.array([frames.step(action)[0][:170] for _ in range(4)])
        for color in colors:
            when, rows, columns = np.nonzero((screens == color).all(axis=-1))
            if len(when) and (last := when == when.max()).sum() > 50:  # Whole, and not behind the player.
                center = columns[last].mean() + 0.5, rows[last].mean() + 0.5
                drawn += 1
                missed += abs(objects[objects.labels == "Ghost"].centers - center).max(axis=1).min() > 4
    assert drawn > 1000 and missed == 0


@pytest.mark.parametrize(
    ("name", "options"),
    [("ALE/Asteroids-v5", {}), ("MsPacman-v4", {}), ("ALE/SpaceInvaders-v5", {"continuous": True, "frameskip": 3})],
)
def test_the_game_goes_on_as_without_the_wrapper(name, options):
    with warnings.catch_warnings(action="ignore"):  # Of the frame skip.
        bare, wrapped = gym.make(name, **options), MOCObjectWrapper(gym.make(name, **options))
    bare.reset(seed=4), wrapped.reset(seed=4), bare.action_space.seed(0)
    for _ in range(120):
        action = bare.action_space.sample()
        (frame, *expected, info), (_, *rest, own_info) = bare.step(action), wrapped.step(action)
        assert rest == expected and info.items() <= own_info.items()
        np.testing.assert_array_equal(wrapped.frame, frame)
    assert wrapped.np_random.bit_generator.state == bare.np_random.bit_generator.state
    assert wrapped.unwrapped.clone_state(include_rng=True) == bare.unwrapped.clone_state(include_rng=True)


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("game", ["Pong", "SpaceInvaders"])
def test_max_pooling_gives_the_vectors_of_make_env(game, pool):
    env = MOCObjectWrapper(pooled(game, pool))
    np.testing.assert_array_equal(vectors(env, 90), vectors(make_env(game), 90))
    assert env.atari_setup.frame_skip == 4


def test_a_frame_skip_that_shows_only_in_play_is_measured():
    env = MOCObjectWrapper(OwnPool(plain("Pong", frameskip=1), 3))
    with pytest.warns(UserWarning, match="not for frameskip=3") as caught:
        play(env, 3)
    assert len(caught) == 1


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("frames", [400, 401, 402])
def test_an_episode_that_ends_inside_a_skip_ends_with_its_last_frame(pool, frames):
    options = {"repeat_action_probability": 0.0, "max_num_frames_per_episode": frames}
    env = MOCObjectWrapper(pooled("Pong", pool, **options))
    last = play(env, 200)[-1][1]["objects"]
    expected = env.bundle.perceive(env.unwrapped.ale.getScreenRGB()[None])[0]
    assert "Player" in last.labels and sorted(last.boxes.tolist()) == sorted(expected.boxes.tolist())


def test_the_usual_training_script_sees_enemy_shots():
    env = NoopResetEnv(gym.make("SpaceInvadersNoFrameskip-v4"))
    env = MOCObjectWrapper(FireResetEnv(EpisodicLifeEnv(MaxAndSkipEnv(env))))
    env.reset(seed=0)
    assert sum("Bullet" in env.step(0)[4]["objects"].labels for _ in range(120)) > 40


def test_the_frames_survive_wrappers_in_between():
    between = [gym.wrappers.RecordEpisodeStatistics, EpisodicLifeEnv, lambda env: gym.wrappers.ClipReward(env, -1, 1)]
    np.testing.assert_array_equal(*(vectors(make_env("SpaceInvaders", wrappers=own), 90) for own in (between, ())))


@pytest.mark.parametrize("make", [pooled, plain])
def test_a_users_transform_applies_to_every_frame_and_keeps_its_own_state(make):
    raised = Raised(make("SpaceInvaders"))
    seen = vectors(MOCObjectWrapper(raised), 90)
    inside = MaxAndSkipEnv(Raised(plain("SpaceInvaders", frameskip=1)))
    np.testing.assert_array_equal(seen, vectors(MOCObjectWrapper(inside), 90))
    assert raised.calls == 91 and not np.array_equal(seen, vectors(make_env("SpaceInvaders"), 90))


@pytest.mark.parametrize("change", [RaisedInStep, Noisy])
@pytest.mark.parametrize(("game", "make"), [("Pong", pooled), ("SpaceInvaders", plain)])
def test_a_change_that_cannot_be_repeated_is_refused_and_the_fix_works(change, game, make):
    with pytest.raises(ValueError, match=rf"{change.__name__} changes.*frameskip=1.*MaxAndSkipObservation"):
        play(MOCObjectWrapper(change(make(game))), 30)
    mended = MOCObjectWrapper(gym.wrappers.MaxAndSkipObservation(change(plain(game, frameskip=1))))
    found, expected = (play(env, 60)[-1][1]["objects"] for env in (mended, make_env(game)))
    shift = np.sort(found[found.labels == "Player"].centers - expected[expected.labels == "Player"].centers)
    np.testing.assert_allclose(shift, [[-6 * (change is RaisedInStep), 0]], atol=1)


def test_any_change_is_taken_where_the_observation_is_all_that_is_needed():
    bare, seen = (Noisy(gym.wrappers.StickyAction(RaisedInStep(plain("Pong")), 0.5)) for _ in range(2))
    play(bare, 40)
    assert len(play(MOCObjectWrapper(seen), 40)[-1][1]["objects"]) >= 2
    np.testing.assert_array_equal(bare.unwrapped.ale.getRAM(), seen.unwrapped.ale.getRAM())


def test_a_blank_observation_leaks_nothing():
    class Blanked(gym.Wrapper):
        def step(self, action):
            frame, *rest = self.env.step(action)
            return np.zeros_like(frame), *rest

    assert not len(play(MOCObjectWrapper(Blanked(plain("SpaceInvaders"))), 30)[-1][1]["objects"])


def test_a_wrapper_that_cannot_be_copied():
    class Guarded(gym.ObservationWrapper):
        def __init__(self, env):
            super().__init__(env)
            self.lock = threading.Lock()

        def observation(self, frame):
            return frame

    np.testing.assert_array_equal(vectors(MOCObjectWrapper(Guarded(pooled("Pong"))), 30), vectors(make_env("Pong"), 30))


def test_an_env_that_hides_its_emulator_is_refused_where_sprites_flicker():
    class Hidden(gym.Env):
        observation_space, action_space = plain("Asteroids").observation_space, gym.spaces.Discrete(2)

    with pytest.raises(ValueError, match=r"out of reach.*ObjectWrapper"):
        MOCObjectWrapper(Hidden(), "Asteroids")


def test_a_transform_may_change_its_settings_and_hold_the_emulator():
    class Curtain(gym.ObservationWrapper):
        def __init__(self, env):
            super().__init__(env)
            self.rows, self.ale = 1, env.unwrapped.ale

        def observation(self, frame):
            return np.concatenate([np.zeros_like(frame[: self.rows]), frame[self.rows :]])

    curtain = Curtain(plain("MsPacman"))
    env = MOCObjectWrapper(curtain)
    assert "Ghost" in play(env, 10)[-1][1]["objects"].labels
    curtain.rows = 170
    assert "Ghost" not in [env.step(0) for _ in range(10)][-1][4]["objects"].labels


class PastTheEnv(gym.Wrapper):
    """A frame skip that calls the bare env, or with `acts`, the emulator."""

    def __init__(self, env, acts):
        super().__init__(env)
        self.acts = acts

    def step(self, action):
        base, frames = self.unwrapped, []
        for _ in range(4):
            base.ale.act(base._action_set[action]) if self.acts else base.step(action)
            frames.append(base.ale.getScreenRGB())
        return np.maximum(*frames[-2:]), 0.0, False, False, {}


@pytest.mark.parametrize(("game", "acts"), [("Pong", True), ("Pong", False), ("MsPacman", False)])
def test_a_frame_skip_that_goes_past_its_env(game, acts):
    env = MOCObjectWrapper(PastTheEnv(plain(game, frameskip=1), acts))
    np.testing.assert_array_equal(vectors(env, 40), vectors(make_env(game), 40))


def test_flicker_behind_a_wrapper_that_drives_the_emulator_is_refused():
    with pytest.raises(ValueError, match=r"PastTheEnv drives the emulator.*self\.env\.step"):
        play(MOCObjectWrapper(PastTheEnv(plain("Asteroids", frameskip=1), True)), 3)


def test_a_start_that_drives_the_emulator_is_seen():
    class LateStart(gym.Wrapper):
        def reset(self, **options):
            _, info = self.env.reset(**options)
            for _ in range(400):
                self.unwrapped.ale.act(4)
            return self.unwrapped.ale.getScreenRGB(), info

    objects = MOCObjectWrapper(LateStart(plain("MsPacman"))).reset(seed=0)[1]["objects"]
    assert objects[objects.labels == "Player"].centers[0, 0] < 60


def test_pooling_by_an_observation_wrapper_is_undone():
    class Pool(gym.ObservationWrapper):
        last = 0

        def observation(self, frame):
            pooled, self.last = np.maximum(frame, self.last), frame
            return pooled

    np.testing.assert_array_equal(vectors(MOCObjectWrapper(Pool(plain("Pong"))), 40), vectors(make_env("Pong"), 40))


def test_a_picture_that_is_blanked_as_it_leaves_a_dictionary_leaks_nothing():
    env = plain("SpaceInvaders", sound_obs=True)
    env = gym.wrappers.TransformObservation(env, lambda parts: 0 * parts["image"], env.observation_space["image"])
    assert not len(play(MOCObjectWrapper(env), 5)[-1][1]["objects"])


def test_the_ram_twin_reads_colours_from_an_unpooled_frame():
    both = (RAMObjectWrapper(env, features=("lean", "red")) for env in (pooled("Boxing"), plain("Boxing")))
    np.testing.assert_array_equal(*(vectors(env, 40) for env in both))


def test_an_automatic_reset_under_the_wrapper_starts_new_tracks():
    inside = MOCObjectWrapper(gym.wrappers.Autoreset(plain("Boxing", max_episode_steps=20)))
    outside = gym.wrappers.Autoreset(MOCObjectWrapper(plain("Boxing", max_episode_steps=20)))
    inside.reset(seed=0), outside.reset(seed=0)
    assert all(inside.step(3)[0].tolist() == outside.step(3)[0].tolist() for _ in range(25))
