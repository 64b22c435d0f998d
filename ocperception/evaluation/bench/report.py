"""All benchmarks of one bundle, and their tables."""

import platform
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from ocperception.core.checks import check_int
from ocperception.core.policy import Policy
from ocperception.envs.atari.inspection import is_ale_game
from ocperception.evaluation.bench.footprint import megabytes_per_env, start_up_seconds
from ocperception.evaluation.bench.scaling import time_batches, time_native
from ocperception.evaluation.bench.steps import record_actions, time_stages, time_variants
from ocperception.evaluation.reports.tables import table
from ocperception.perception.bundle.bundle import load_bundle
from ocperception.perception.devices import torch_device


def benchmark(
    bundle: str,
    policy: Policy | None = None,
    *,
    steps: int = 100,
    rounds: int = 20,
    envs: Sequence[int] = (),
    native: bool = False,
) -> dict[str, Any]:
    """On plain `-v5` and one thread. `envs` are sizes of vector envs to time as well, and `native` adds ALE's own."""
    check_int("steps", steps, 1, 10_000)
    check_int("rounds", rounds, 1, 1000)
    counts = [check_int("envs", count, 1, 1024) for count in envs]
    loaded = load_bundle(bundle, device="cpu")
    if not is_ale_game(loaded.game):
        raise ValueError(f"The benchmark compares with ALE's emulator, but this bundle is for {loaded.game}")
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.enter_context(threadpool_limits(1))
        stack.enter_context(warnings.catch_warnings(action="ignore"))  # A weak bundle costs the same.
        torch.set_num_threads(1)
        actions = record_actions(bundle, loaded.game, policy, (rounds + 1) * steps)
        devices = dict.fromkeys(("cpu", torch_device("auto")) if counts else ())
        return {
            "game": loaded.game,
            "play": "random" if policy is None else "agent",
            "steps": steps,
            "rounds": rounds,
            "processor": _processor(),
            "variants": time_variants(bundle, loaded, actions, steps),
            "stages_microseconds": time_stages(loaded, actions),
            "batches": {device: time_batches(bundle, loaded.game, counts, rounds, device) for device in devices},
            "native": time_native(bundle, loaded.game, rounds) if native and not loaded.spec.flickers else None,
            "megabytes_per_env": megabytes_per_env(bundle, loaded.game),
            "start_up_seconds": start_up_seconds(bundle, loaded.game),
        }


def _processor() -> str:
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return next(line for line in lines if line.startswith("model name")).partition(":")[2].strip()
    return platform.processor() or platform.machine()


def benchmark_tables(report: dict[str, Any]) -> str:
    def row(name: str, own: dict[str, Any]) -> list[Any]:
        if "error" in own:
            return [name, None, None, f"fails: {own['error'][:60]}"]
        return [
            name,
            round(own["microseconds"]),
            own["bare_steps"],
            "{:.2f} to {:.2f}".format(*own["bare_steps_quartiles"]),
        ]

    timed = dict(report["variants"])
    if native := report.get("native"):
        timed["MOCVectorWrapper, ALE's {envs} envs on {threads} threads".format(**native)] = native
    variants = table(["", "Microseconds a step", "Bare steps", "Quartiles"], (row(*item) for item in timed.items()))
    stages = ", ".join(f"{name} {value:.0f}" for name, value in report["stages_microseconds"].items())
    rows = [
        [device, count, round(own["microseconds"]), round(own["ours"])]
        for device, sizes in report["batches"].items()
        for count, own in sizes.items()
    ]
    batches = f"\n{table(['Device', 'Envs', 'Microseconds a frame', 'Without the emulator'], rows)}\n" if rows else ""
    return (
        f"{report['game']}, {report['play']} play, median of {report['rounds']} rounds of {report['steps']} steps, "
        f"one thread of {report['processor']}:\n\n{variants}\n\nMicroseconds by stage: {stages}.\n"
        f"Memory: {report['megabytes_per_env']:.1f} MB an env. Start-up: {report['start_up_seconds']:.1f} s.\n{batches}"
    )
