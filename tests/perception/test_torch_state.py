"""The caller's torch settings neither change what we compute, nor are changed by it."""

import copy
import os
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from support import play, run_python

from ocperception import load_bundle, make_env
from ocperception.agents import load_agent
from ocperception.core.torch_state import torch_defaults
from ocperception.runs.isolation import isolated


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


@pytest.mark.parametrize("device", ["torch-cpu", "graph-cpu"])
def test_perception(alike_inside, frames, device):
    alike_inside(lambda: copy.deepcopy(load_bundle("Boxing", device=device)).perceive(frames))  # A copy loads afresh.


def test_buffers_made_in_inference_mode_serve_outside_it(frames):
    bundle = copy.deepcopy(load_bundle("Boxing", device="graph-cpu"))
    with torch.inference_mode():
        expected = bundle.perceive(frames)
    assert bundle.perceive(frames) == expected


def test_precision_holds_until_the_last_thread_is_done():
    with setting(torch.set_float32_matmul_precision, "high", "highest"):
        first, second = torch_defaults(), torch_defaults()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert torch.get_float32_matmul_precision() == "highest"
        second.__exit__(None, None, None)
        assert torch.get_float32_matmul_precision() == "high"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_tf32_is_off_in_detectors_and_left_as_it_was():
    """Each case has a process of its own, since torch cannot be put back to its initial state."""
    run_python("-c", _TF32_CASES)


_TF32_CASES = """
import ast, os, traceback, numpy, torch
from torch import backends
from ocperception.core.architecture import SpaceSettings
from ocperception.models.space.model import Space
from ocperception.perception.bundle.network import Network

torch.set_num_threads(1)
network = Network.of(Space(SpaceSettings(), (16, 16)))
cases = ["", "backends.cudnn.allow_tf32 = False", "backends.cuda.matmul.allow_tf32 = True"]
cases += [f"torch.set_float32_matmul_precision('{level}')" for level in ("high", "medium")]
names = ["backends.cuda.matmul.allow_tf32", "backends.cudnn.allow_tf32", "torch.get_float32_matmul_precision()"]
used, later = dict(zip(names, ([False], [False], ["highest"]))), []
if hasattr(backends, "fp32_precision"):
    parents, leaves = ["", ".cudnn"], [".cuda.matmul", ".cudnn.conv", ".mkldnn.matmul", ".mkldnn.conv"]
    nodes = [f"backends{node}.fp32_precision" for node in parents + leaves]
    cases += [f"{node} = 'tf32'" for node in nodes] + [f"{nodes[-1]} = 'bf16'"]
    cases += [f"{cases[3]}; {nodes[0]} = 'tf32'; {nodes[2]} = 'none'; {nodes[4]} = 'ieee'"]
    del used["backends.cudnn.allow_tf32"]
    used |= dict.fromkeys(nodes[2:], ["ieee", "none"])
    names += [*nodes, "backends.cudnn.rnn.fp32_precision"]
    # What a node inherits and what is its own look alike until a parent changes.
    later = [f"{node} = '{value}'" for node in nodes[:2] for value in ("ieee", "tf32", "none")]

def read(name):
    try:
        return eval(name)
    except RuntimeError:
        return "refused"

def check(*layer):
    assert all(read(name) in allowed for name, allowed in used.items()), {name: read(name) for name in used}
    checked.append(True)

def settings_after(case, device):
    reader, writer = os.pipe()
    if not os.fork():
        try:
            exec(case)
            if device:
                torch.nn.modules.module.register_module_forward_pre_hook(check)
                network.runtime((16, 16), (0, 0, 16, 16), device).propose_one(numpy.zeros((16, 16, 3), numpy.uint8))
                assert checked
            os.write(writer, repr([exec(change) or list(map(read, names)) for change in ["", *later]]).encode())
        except BaseException:
            traceback.print_exc()
        os._exit(0)
    os.close(writer)
    return ast.literal_eval(os.fdopen(reader).read())

checked = []
for case in cases:
    assert settings_after(case, "") == settings_after(case, "torch-cpu") == settings_after(case, "graph-cpu"), case
"""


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
