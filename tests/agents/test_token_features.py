import gymnasium as gym
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack
from support import vectors

from ocperception import make_env
from ocperception.agents import RelativeFeatures, SetFeatures, TokenFeatures


def invaders():
    return make_env("SpaceInvaders", source="ram", observation="tokens")


@pytest.mark.parametrize("make", [invaders, lambda: gym.wrappers.FrameStackObservation(invaders(), 3)])
def test_order_and_empty_slots_do_not_matter_but_every_object_does(make):
    torch.manual_seed(0)
    env = make()
    extractor, tokens = TokenFeatures(env.observation_space), torch.from_numpy(vectors(env, 60)[::10])
    features = extractor(tokens)
    padded = torch.cat([tokens, torch.zeros_like(tokens)], dim=-2)
    torch.testing.assert_close(extractor(padded[..., torch.randperm(padded.shape[-2]), :]), features, atol=1e-4, rtol=0)
    tokens.flatten(1)[:, 20 * tokens.shape[-1] + 6] += 0.5  # One alien's x, in the oldest step.
    assert (extractor(tokens) - features).abs().amax(dim=1).min() > 1e-3
    assert extractor(torch.zeros_like(tokens)).isfinite().all()


def test_both_kinds_of_stack_give_the_same_features():
    beside = VecFrameStack(make_vec_env(invaders, 1, seed=0), 3)
    above = gym.wrappers.FrameStackObservation(invaders(), 3)
    first, second = TokenFeatures(beside.observation_space), TokenFeatures(above.observation_space)
    second.load_state_dict(first.state_dict())
    beside.reset(), above.reset(seed=0)
    for _ in range(50):
        wide, tall = beside.step([4])[0], above.step(4)[0]
    torch.testing.assert_close(first(torch.tensor(wide)), second(torch.tensor(tall)[None]))


def test_ppo_trains_it_and_loads_it_again(tmp_path):
    envs = VecFrameStack(make_vec_env(invaders, 1, seed=0), 2)
    model = PPO("MlpPolicy", envs, n_steps=64, n_epochs=1, policy_kwargs={"features_extractor_class": TokenFeatures})
    before = model.policy.features_extractor.embed[0].weight.clone()
    model.learn(64).save(tmp_path / "model")
    trained, loaded = (own.policy.features_extractor.embed[0].weight for own in (model, PPO.load(tmp_path / "model")))
    assert torch.equal(loaded, trained) and not torch.equal(trained, before)


@pytest.mark.parametrize("form", ["vector", "planes"])
def test_other_observations_are_refused(form):
    with pytest.raises(ValueError, match="observation='tokens'"):
        TokenFeatures(make_env("Pong", source="ram", observation=form).observation_space)


@pytest.mark.parametrize("features", [None, ("x", "y"), ("w", "h", "x"), ("present", "x", "y", "scenery")])
def test_stacked_vectors_are_refused(features):
    env = make_env("Pong", source="ram", features=features)
    for schema in (None, env.schema):
        with pytest.raises(ValueError, match="look like stacked vectors"):
            TokenFeatures(gym.wrappers.FrameStackObservation(env, 3).observation_space, schema=schema)


def test_rescaled_observations_are_refused_by_every_extractor():
    with pytest.raises(ValueError, match="rescaled tokens"):
        TokenFeatures(gym.wrappers.NormalizeObservation(invaders()).observation_space)
    env = make_env("Pong", source="ram")
    for extractor in (RelativeFeatures, SetFeatures):
        with pytest.raises(ValueError, match="normalise or rescale"):
            extractor(gym.wrappers.NormalizeObservation(env).observation_space, env.schema)


def test_a_schema_vouches_for_any_tokens_and_their_stacks():
    def make():
        return make_env("Pong", source="ram", observation="tokens", features=("present",))

    for env in (make(), gym.wrappers.FrameStackObservation(make(), 2), VecFrameStack(make_vec_env(make, 1), 2)):
        assert TokenFeatures(env.observation_space, schema=make().schema).features_dim == 192
