"""What `device="auto"` chooses, with stand-ins for both runtimes and the clock."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
import torch
from support import run_python

from ocperception import MOCVectorWrapper, load_bundle
from ocperception.perception.devices import training_device
from ocperception.perception.runtimes import fastest
from ocperception.perception.runtimes.fastest import LARGE_BATCH, PATIENCE_SECONDS, TIMED_BATCHES


class Side:
    def __init__(self, machine, name, a_batch, a_frame):
        self.machine, self.name, self.a_batch, self.a_frame = machine, name, a_batch, a_frame
        self.warm_up, self.error, self.releases = 0.0, None, 0

    def propose(self, frames, streams=None):
        if self.error:
            raise self.error
        self.machine.now += self.a_batch + self.a_frame * len(frames) + self.warm_up
        self.warm_up = 0.0
        self.machine.log.append(self.name)
        return [(np.zeros((0, 4), np.float32), np.zeros(0, np.float32), np.zeros((0, 32), np.float32))] * len(frames)

    def release(self):
        self.releases += 1


class Machine:
    """Its GPU is the faster from 100 frames."""

    def __init__(self):
        self.now, self.log, self.starts, self.has_gpu = 0.0, [], 0, True
        self.cpu, self.gpu = Side(self, "cpu", 0, 0.01), Side(self, "cuda", 1, 0)

    def start(self, *arguments):
        self.starts += 1
        return ("cuda", self.gpu) if self.has_gpu else None

    def run(self, runtime, size, batches):
        self.log.clear()
        for _ in range(batches):
            assert len(runtime.propose([None] * size, range(size))) == size
        return self.log


@pytest.fixture
def bundle():
    return load_bundle("Pong")


@pytest.fixture
def machine(bundle, monkeypatch):
    machine = Machine()
    monkeypatch.setattr(fastest, "perf_counter", lambda: machine.now)
    monkeypatch.setattr(fastest, "_start_rival", machine.start)
    monkeypatch.setattr(fastest.tuned, "build", lambda *arguments: machine.cpu)
    return machine


TRIAL = ["cpu"] * TIMED_BATCHES + ["cuda"] * TIMED_BATCHES


def test_small_batches_never_try_the_gpu(bundle, machine):
    machine.gpu.a_batch = 0
    assert set(machine.run(bundle.runtime(), LARGE_BATCH - 1, 100)) == {"cpu"} and not machine.starts


def test_each_size_keeps_its_faster_side(bundle, machine):
    runtime = bundle.runtime()
    assert bundle.device == "cpu"
    assert machine.run(runtime, 256, len(TRIAL)) == TRIAL and runtime.is_timing
    assert machine.run(runtime, 64, len(TRIAL)) == TRIAL
    for size, side in ((256, "cuda"), (64, "cpu"), (200, "cuda"), (2, "cpu")):
        assert machine.run(runtime, size, 30) == [side] * 30
        assert bundle.device == side and not runtime.is_timing
    assert (machine.starts, machine.gpu.releases) == (1, 0)


def test_a_gpu_that_loses_everywhere_gives_its_memory_back(bundle, machine):
    assert machine.run(bundle.runtime(), 64, len(TRIAL) + 5) == TRIAL + ["cpu"] * 5
    assert machine.gpu.releases == 1


@pytest.mark.parametrize(("slow_to_start", "size", "winner"), [("gpu", 256, "cuda"), ("cpu", 64, "cpu")])
def test_compiling_and_capturing_do_not_count(bundle, machine, slow_to_start, size, winner):
    getattr(machine, slow_to_start).warm_up = 1000.0
    assert machine.run(bundle.runtime(), size, len(TRIAL) + 1) == [*TRIAL, winner]


def test_a_short_job_does_not_start_cuda(bundle, machine):
    machine.cpu.a_frame, machine.cpu.warm_up, runtime = PATIENCE_SECONDS / 64 / 100, 30.0, bundle.runtime()
    machine.run(runtime, 64, 99)
    assert not machine.starts
    assert "cuda" in machine.run(runtime, 64, 4)


def test_without_a_gpu_it_looks_once(bundle, machine):
    machine.has_gpu = False
    assert machine.run(bundle.runtime(), 256, 40) == ["cpu"] * 40 and machine.starts == 1


@pytest.mark.parametrize("batches_before", [TIMED_BATCHES, len(TRIAL) + 3])
def test_a_failing_gpu_leaves_the_work_to_the_cpu(bundle, machine, batches_before):
    runtime = bundle.runtime()
    machine.run(runtime, 256, batches_before)
    machine.gpu.error = torch.cuda.OutOfMemoryError("CUDA out of memory")
    with pytest.warns(UserWarning, match="stays on the CPU.*out of memory") as caught:
        assert machine.run(runtime, 256, 20) == ["cpu"] * 20
    assert (len(caught), bundle.device, machine.gpu.releases) == (1, "cpu", 1)


def test_perceive_keeps_its_choice_between_calls(bundle, machine):
    for _ in range(len(TRIAL) + 2):
        bundle.perceive(np.broadcast_to(np.uint8(0), (128, 210, 160, 3)))
    assert machine.log == [*TRIAL, "cuda", "cuda"]


def test_other_threads_get_a_trial_of_their_own(bundle, machine):
    machine.run(bundle.runtime(), 256, len(TRIAL))
    assert machine.run(bundle.runtime(), 256, 1) == ["cuda"] and machine.run(bundle.runtime(8), 256, 1) == ["cpu"]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda own: pickle.loads(pickle.dumps(own))], ids=["copy", "pickle"])
def test_a_copy_chooses_afresh(bundle, machine, clone):
    machine.run(bundle.runtime(), 256, len(TRIAL))
    twin = clone(bundle)
    assert (bundle.device, twin.device) == ("cuda", "cpu")
    assert machine.run(twin.runtime(), 256, len(TRIAL)) == TRIAL


def test_training_takes_a_gpu_where_there_is_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert training_device("auto") == "cuda"


def test_small_batches_import_no_torch_where_there_is_a_gpu():
    program = """
import sys, gymnasium, ocperception
from ocperception.perception import devices
devices._has_cuda_driver = lambda: True
env, envs = ocperception.make_env("Pong"), ocperception.MOCVectorWrapper(gymnasium.make_vec("ALE/Pong-v5", 2, "sync"))
for own in (env, envs):
    own.reset()
    own.step(own.action_space.sample())
assert env.device == envs.bundle.device == "cpu" and "torch" not in sys.modules
"""
    run_python("-c", program)


needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize(
    ("device", "rival"),
    [("fastest-cpu", "graph-cpu"), pytest.param("auto", "cuda", marks=[pytest.mark.cuda, needs_cuda])],
)
def test_a_trial_of_the_real_runtimes_does_not_show_in_the_vectors(device, rival, monkeypatch):
    for name, value in {"LARGE_BATCH": 2, "PATIENCE_SECONDS": 0, "TIMED_BATCHES": 3}.items():
        monkeypatch.setattr(fastest, name, value)
    monkeypatch.setattr(fastest, "perf_counter", lambda: 0.0)  # The CPU wins a tie.
    ours, plain = (MOCVectorWrapper(gym.make_vec("ALE/Boxing-v5", 2, "sync"), device=own) for own in (device, "cpu"))
    np.testing.assert_array_equal(ours.reset(seed=0)[0], plain.reset(seed=0)[0])
    devices, actions = [], np.array([2, 5])
    for _ in range(7):
        np.testing.assert_array_equal(ours.step(actions)[0], plain.step(actions)[0])
        devices.append(ours.bundle.device)
    assert devices == ["cpu"] * 2 + [rival] * 3 + ["cpu"] * 2
