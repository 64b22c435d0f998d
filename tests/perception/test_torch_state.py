"""The caller's torch settings neither change what we compute, nor are changed by it."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch
from support import play

from ocperception import load_bundle, make_env
from ocperception.agents import load_agent
from ocperception.core.isolation import isolated


@contextmanager
def setting(change, value, usual):
    change(value)
    try:
        yield
    finally:
        change(usual)


def settings():
    return (
        torch.is_autocast_enabled("cpu"),
        torch.get_default_dtype(),
        torch.empty(0).device,
        torch.get_float32_matmul_precision(),
        torch.is_grad_enabled(),
    )


@pytest.fixture(
    params=[
        pytest.param(lambda: torch.autocast("cpu", torch.bfloat16), id="autocast"),
        pytest.param(lambda: setting(torch.set_default_dtype, torch.float64, torch.float32), id="float64"),
        pytest.param(lambda: setting(torch.set_default_device, "meta", None), id="default device"),
        pytest.param(lambda: setting(torch.set_float32_matmul_precision, "medium", "highest"), id="matmul precision"),
        pytest.param(torch.inference_mode, id="inference mode"),
    ]
)
def alike_inside(request):
    def check(compute):
        expected = compute()
        with request.param():
            before = settings()
            assert compute() == expected
            assert settings() == before

    return check


@pytest.fixture(scope="module")
def frames():
    env = make_env("Boxing", source="ram")
    play(env, 30)
    return np.array([env.frame])


def test_perception(alike_inside, frames):
    alike_inside(lambda: load_bundle("Boxing", device="torch-cpu").perceive(frames))


def test_an_agent(alike_inside):
    vectors = np.sin(np.arange(300.0).reshape(20, 15) ** 2).astype(np.float32)

    def play_agent():
        agent = load_agent("Pong")
        return agent.action_values(vectors).tolist(), agent.predict(vectors)[0].tolist()

    alike_inside(play_agent)


def test_training(alike_inside):
    def one_gradient():
        with isolated(0, 1):
            layer = torch.nn.Linear(64, 64)
            layer(torch.rand(64, 64)).square().sum().backward()
            return layer.weight.grad.tolist()

    alike_inside(one_gradient)
