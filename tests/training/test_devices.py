"""Devices that CI lacks, simulated."""

import pytest
import torch

from ocperception.runs.isolation import isolated
from ocperception.training.pipeline.train import train_bundle


def test_training_on_the_cpu_does_not_start_cuda(monkeypatch):
    def start():
        raise RuntimeError("Cannot re-initialize CUDA in forked subprocess")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for module in (torch.cuda, torch.cuda.random):
        monkeypatch.setattr(module, "_lazy_init", start)
    with isolated(0, 1):
        assert torch.initial_seed() == 0


def test_mps_is_refused_at_the_start(tmp_path):
    with pytest.raises(ValueError, match="cannot be trained on mps"):
        train_bundle("Pong", tmp_path / "out", device="mps")
    assert not any(tmp_path.iterdir())
