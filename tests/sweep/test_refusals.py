"""Sweeps that would wait for ever, or report stale results."""

import importlib.machinery
import json
import sys
from types import SimpleNamespace

import pytest

from ocperception.cli import run_command
from ocperception.sweep import runner
from ocperception.sweep.ray_launcher import ray_launcher


def test_more_gpus_than_any_node_has(monkeypatch):
    nodes = [{"Alive": count < 8, "Resources": {"GPU": count} if count else {}} for count in (0, 2, 2, 8)]
    ray = SimpleNamespace(is_initialized=lambda: True, nodes=lambda: nodes, remote=lambda **options: lambda task: task)
    ray.__spec__ = importlib.machinery.ModuleSpec("ray", None)
    monkeypatch.setitem(sys.modules, "ray", ray)
    with ray_launcher("simulated", 1, 2, runner.WorkerLost):
        pass
    with pytest.raises(ValueError, match="no node has over 2"), ray_launcher("simulated", 1, 3, runner.WorkerLost):
        pass


def test_a_result_is_not_taken_once_its_agent_has_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "_launch_locally", lambda task: task())
    monkeypatch.setattr("ocperception.cli.sweep.run_job", lambda settings, folder: None)
    (tmp_path / "mine").mkdir()

    def sweep_with(weights):
        (tmp_path / "mine/agent.json").write_text(json.dumps(weights))
        run_command(["sweep", "agent-transfer", "--games", "Pong", "--vary", "agent=mine", "--out", "grid"])

    sweep_with("first")
    sweep_with("first")
    with pytest.raises(FileExistsError, match="The agent has changed"):
        sweep_with("second")
