"""What a wrapped step costs, against a bare step in the same run."""

import platform
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from ocperception.core.checks import check_int, is_installed
from ocperception.core.policy import Player, Policy
from ocperception.envs.make import make_env
from ocperception.envs.pixel_wrapper import MOCObjectWrapper
from ocperception.envs.ram_wrapper import RAMObjectWrapper
from ocperception.evaluation.tables import table
from ocperception.perception.bundle import Bundle, load_bundle
from ocperception.perception.devices import resolve_device
from ocperception.perception.tracker import Tracker

_SEED = 0
_BARE = "bare env"


def benchmark(bundle: str, policy: Policy | None = None, *, steps: int = 100, rounds: int = 20) -> dict[str, Any]:
    """Every variant replays the same actions on plain `-v5`, taking turns each `steps` steps, on one thread."""
    check_int("steps", steps, 1, 10_000)
    check_int("rounds", rounds, 1, 1000)
    loaded = load_bundle(bundle, device="cpu")
    env_id = f"ALE/{loaded.game}-v5"
    actions = _play(bundle, loaded.game, policy, (rounds + 1) * steps)
    makers: dict[str, Callable[[], gym.Env]] = {
        _BARE: lambda: gym.make(env_id),
        "MOCObjectWrapper": lambda: MOCObjectWrapper(gym.make(env_id), bundle, device="cpu"),
        "MOCObjectWrapper, eager torch": lambda: MOCObjectWrapper(gym.make(env_id), bundle, device="torch-cpu"),
    }
    if resolve_device("auto") == "cuda":
        makers["MOCObjectWrapper, CUDA"] = lambda: MOCObjectWrapper(gym.make(env_id), bundle, device="cuda")
    if is_installed("ocatari"):
        makers["RAMObjectWrapper"] = lambda: RAMObjectWrapper(gym.make(env_id))
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.enter_context(threadpool_limits(1))
        torch.set_num_threads(1)
        envs = {name: stack.enter_context(closing(make())) for name, make in makers.items()}
        times = _take_turns(envs, actions, steps)
        stages = _time_stages(loaded, envs[_BARE], actions)
    variants = {
        name: {
            "microseconds": float(np.median(own)),
            "bare_steps": float(np.median(own / times[_BARE])),
            "bare_steps_quartiles": np.percentile(own / times[_BARE], [25, 75]).tolist(),
        }
        for name, own in times.items()
    }
    return {
        "game": loaded.game,
        "play": "random" if policy is None else "agent",
        "steps": steps,
        "rounds": rounds,
        "processor": _processor(),
        "variants": variants,
        "stages_microseconds": stages,
        "megabytes_per_env": _megabytes(makers["MOCObjectWrapper"]),
        "start_up_seconds": _start_up(env_id, bundle),
    }


def _play(bundle: str, game: str, policy: Policy | None, count: int) -> list[int]:
    """Actions recorded beforehand, so that the policy is not timed."""
    features = policy.schema.features if hasattr(policy, "schema") else None  # type: ignore[union-attr]
    with closing(make_env(game, bundle=bundle, device="cpu", features=features)) as env:
        player = Player(policy, int(env.action_space.n), _SEED)  # type: ignore[attr-defined]
        observation, _ = env.reset(seed=_SEED)
        actions = []
        for _ in range(count):
            actions.append(player.act(observation))
            observation = _step(env, actions[-1])
    return actions


def _step(env: gym.Env, action: int) -> Any:
    observation, _, terminated, truncated, _ = env.step(action)
    return env.reset()[0] if terminated or truncated else observation


def _take_turns(envs: dict[str, gym.Env], actions: Sequence[int], steps: int) -> dict[str, np.ndarray]:
    """Microseconds a step in each round, without the first, which warms up."""
    times: dict[str, list[float]] = {name: [] for name in envs}
    for env in envs.values():
        env.reset(seed=_SEED)
    for start in range(0, len(actions), steps):
        for name, env in envs.items():
            began = time.perf_counter()
            for action in actions[start : start + steps]:
                _step(env, action)
            times[name].append((time.perf_counter() - began) / steps * 1e6)
    return {name: np.array(own[1:]) for name, own in times.items()}


def _time_stages(bundle: Bundle, env: gym.Env, actions: Sequence[int]) -> dict[str, float]:
    runtime, tracker = bundle.runtime(), Tracker(bundle.schema)
    stages: dict[str, Callable[[Any], Any]] = {
        "emulator": lambda action: _step(env, action),
        "network and glimpses": runtime.propose_one,
        "ridge": bundle.classifier.label,
        "tracker and vector": tracker.update,
    }
    seconds = dict.fromkeys(stages, 0.0)
    env.reset(seed=_SEED)
    for value in actions:
        for name, stage in stages.items():
            began = time.perf_counter()
            value = stage(value)
            seconds[name] += time.perf_counter() - began
    return {name: total / len(actions) * 1e6 for name, total in seconds.items()}


def _megabytes(make: Callable[[], gym.Env]) -> float:
    """What Python and numpy hold for one more env; the emulator's own memory is not counted."""
    tracemalloc.start()
    try:
        with closing(make()) as env:
            env.reset(seed=_SEED)
            return tracemalloc.get_traced_memory()[0] / 1e6
    finally:
        tracemalloc.stop()


def _start_up(env_id: str, bundle: str) -> float:
    """From launching Python to the first observation, with the kernels already compiled."""
    program = (
        "import sys, gymnasium, ocperception;"
        "ocperception.MOCObjectWrapper(gymnasium.make(sys.argv[1]), sys.argv[2], device='cpu').reset()"
    )
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", program, env_id, bundle], check=True, capture_output=True)
    return time.perf_counter() - began


def _processor() -> str:
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return next(line for line in lines if line.startswith("model name")).partition(":")[2].strip()
    return platform.processor() or platform.machine()


def benchmark_tables(report: dict[str, Any]) -> str:
    variants = table(
        ["", "Microseconds a step", "Bare steps", "Quartiles"],
        (
            [
                name,
                round(own["microseconds"]),
                own["bare_steps"],
                "{:.2f} to {:.2f}".format(*own["bare_steps_quartiles"]),
            ]
            for name, own in report["variants"].items()
        ),
    )
    stages = ", ".join(f"{name} {value:.0f}" for name, value in report["stages_microseconds"].items())
    return (
        f"{report['game']}, {report['play']} play, median of {report['rounds']} rounds of {report['steps']} steps, "
        f"one thread of {report['processor']}:\n\n{variants}\n\nMicroseconds by stage: {stages}.\n"
        f"Memory: {report['megabytes_per_env']:.1f} MB an env. Start-up: {report['start_up_seconds']:.1f} s.\n"
    )
