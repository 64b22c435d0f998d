import gymnasium as gym
import numpy as np
import pytest
import torch

from ocperception.agents import DuelingDQN
from ocperception.agents.dqn.fast_network import FastNetwork


def network(**keywords):
    return DuelingDQN("MlpPolicy", gym.make("Acrobot-v1"), policy_kwargs=keywords, buffer_size=10, seed=0).q_net


@pytest.mark.parametrize(("widths", "max_norm"), [([], 100), ([13], 100), ([32, 7, 16], 100), ([32, 32], 0.1)])
def test_values_and_clipped_gradients_equal_autograds(widths, max_norm):
    reference = network(net_arch=widths)
    with torch.no_grad():
        for parameter in reference.parameters():
            parameter += torch.randn_like(parameter) / 4
    observations, actions, slopes = torch.randn(21, 6), torch.randint(3, (21,)), torch.randn(21) / 21
    values = reference(observations)
    values[torch.arange(21), actions].backward(slopes)
    torch.nn.utils.clip_grad_norm_(reference.parameters(), max_norm)
    expected = [parameter.grad.clone() for parameter in reference.parameters()]
    reference.zero_grad()

    fast = FastNetwork(reference)
    np.testing.assert_allclose(fast(observations), values.detach(), atol=1e-5)
    fast.backward(actions.numpy(), slopes.numpy(), max_norm)
    for parameter, gradient in zip(reference.parameters(), expected, strict=True):
        np.testing.assert_allclose(parameter.grad, gradient, atol=1e-5)


def test_other_networks_are_left_to_autograd():
    assert FastNetwork.supports(network())
    model = DuelingDQN("MlpPolicy", "Acrobot-v1", policy_kwargs={"activation_fn": torch.nn.Tanh}, learning_starts=8)
    assert not FastNetwork.supports(model.q_net)
    before = [parameter.clone() for parameter in model.q_net.parameters()]
    model.learn(20)
    assert not any(torch.equal(*pair) for pair in zip(before, model.q_net.parameters(), strict=True))
