"""All benchmarks of one bundle, and their tables."""

import platform
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from ocperception.core.checks import check_int
from ocperception.core.policy import Policy
from ocperception.envs.atari.inspection import is_ale_game, resolve_env
from ocperception.evaluation.bench.footprint import megabytes_per_env, start_up_seconds
from ocperception.evaluation.bench.scaling import NATIVE_ENVS, time_batches, time_native
from ocperception.evaluation.bench.steps import (
    BARE,
    OCATARI_MODES,
    ONE_LINE,
    record_actions,
    time_stages,
    time_variants,
)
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
    brief: bool = False,
) -> dict[str, Any]:
    """On plain `-v5` and one thread. `envs` are sizes of vector envs to time as well, and `native` adds ALE's own.

    `brief` leaves out our other wrappers and runtimes, the stages, memory and start-up, and gives OCAtari only the
    first few turns.
    """
    check_int("steps", steps, 1, 10_000)
    check_int("rounds", rounds, 1, 1000)
    counts = [check_int("envs", count, 1, 1024) for count in envs]
    loaded = load_bundle(bundle, device="cpu")
    if not is_ale_game(resolve_env(loaded.game)) and native:
        raise ValueError(f"Only ALE's games have a native vector env, and this bundle is for {loaded.game}")
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.enter_context(threadpool_limits(1))
        stack.enter_context(warnings.catch_warnings(action="ignore"))  # A weak bundle costs the same.
        torch.set_num_threads(1)
        actions = record_actions(bundle, loaded.game, policy, (rounds + 1) * steps)
        devices = dict.fromkeys(("cpu", torch_device("auto")) if counts else ())
        report = {
            "game": loaded.game,
            "frames": loaded.spec.flicker_frames,
            "play": "random" if policy is None else "agent",
            "steps": steps,
            "rounds": rounds,
            "processor": processor_name(),
            "variants": time_variants(bundle, loaded, actions, steps, brief),
            "batches": {device: time_batches(bundle, loaded.game, counts, rounds, device) for device in devices},
            "native": time_native(bundle, loaded.game, rounds) if native and not loaded.spec.flickers else None,
        }
        if brief:
            return report
        return report | {
            "stages_microseconds": time_stages(loaded, actions),
            "megabytes_per_env": megabytes_per_env(bundle, loaded.game),
            "start_up_seconds": start_up_seconds(bundle, loaded.game) if is_ale_game(loaded.game) else None,
        }


def processor_name() -> str:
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
    rows = [
        [device, count, round(own["microseconds"]), round(own["ours"])]
        for device, sizes in report["batches"].items()
        for count, own in sizes.items()
    ]
    batches = f"\n{table(['Device', 'Envs', 'Microseconds a frame', 'Without the emulator'], rows)}\n" if rows else ""
    details = ""
    if stages := ", ".join(f"{name} {value:.0f}" for name, value in report.get("stages_microseconds", {}).items()):
        details = f"\nMicroseconds by stage: {stages}.\nMemory: {report['megabytes_per_env']:.1f} MB an env."
        details += f" Start-up: {seconds:.1f} s.\n" if (seconds := report["start_up_seconds"]) else "\n"
    return f"{report['game']}, {report['play']} play, {_method(report)}:\n\n{variants}\n{details}{batches}"


def _method(report: dict[str, Any]) -> str:
    return "median of {rounds} rounds of {steps} steps, one thread of {processor}".format(**report)


def summary_table(reports: Sequence[dict[str, Any]]) -> str:
    """A row for each game, in bare steps."""

    def with_quartiles(own: dict[str, Any] | None) -> str | None:
        return "{:.2f} ({:.2f} to {:.2f})".format(own["bare_steps"], *own["bare_steps_quartiles"]) if own else None

    def ocatari(variants: dict[str, Any], mode: str) -> str | None:
        for name, mark in ((f"OCAtari, {mode}", ""), (f"OCAtari, {mode}, no vector", "*")):
            if "bare_steps" in variants.get(name, {}):
                return f"{variants[name]['bare_steps']:.2f}{mark}"
        return None

    header = ["Game", "Play", "Frames read", "Bare step (µs)", ONE_LINE, *(f"OCAtari, {own}" for own in OCATARI_MODES)]
    header += [f"{NATIVE_ENVS} native envs"] * any(own["native"] for own in reports)
    rows = [
        [
            *(own["game"], own["play"], own["frames"], round(own["variants"][BARE]["microseconds"])),
            with_quartiles(own["variants"][ONE_LINE]),
            *(ocatari(own["variants"], mode) for mode in OCATARI_MODES),
            with_quartiles(own["native"]),
        ][: len(header)]
        for own in reports
    ]
    costs = [(own["variants"][ONE_LINE]["bare_steps"], own["game"]) for own in reports]
    highest, worst = max(costs)
    return (
        f"In bare steps, with quartiles; {_method(reports[0])}:\n\n{table(header, rows)}\n\n"
        f"{ONE_LINE} costs {median(cost for cost, _ in costs):.2f} in the median game, and at most "
        f"{highest:.2f}, in {worst}.\n"
        "A star marks OCAtari's time without its object vector, where making that fails. A dash means that it fails, "
        "lacks the game or is not installed.\n"
    )
