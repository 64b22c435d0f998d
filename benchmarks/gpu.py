"""Checks the GPU's batches against the CPU path, times both, and writes the tables for docs/results/speed.md."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import gymnasium as gym
import numpy as np
import torch
import tyro

from ocperception import MOCObjectWrapper, load_bundle
from ocperception.evaluation.bench.report import processor_name
from ocperception.evaluation.reports.tables import table

ROOT = Path(__file__).parents[1]
_TEST_SECONDS = 300
_WARM_UP_SECONDS = 10
"""The longest that "auto" gets to choose, for each row."""
_OPENING_STEPS = 80
"""Little moves at first, which would flatter the CPU."""
_ROUNDS = 5
_TOLERANCE, _LEAST_ALIKE = 1e-3, 99
"""Rounding may carry a box's edge or a score over a threshold in the odd frame."""


def run_tests() -> bool:
    """Whether those with the `cuda` mark, or that word in their name, pass in time."""
    try:
        tests = subprocess.run([sys.executable, "-m", "pytest", "-q", "-k", "cuda"], cwd=ROOT, timeout=_TEST_SECONDS)
    except subprocess.TimeoutExpired:
        print(f"The tests were stopped after {_TEST_SECONDS} seconds.")
        return False
    return tests.returncode == 0


def random_play(env: gym.Env) -> Iterator[np.ndarray]:
    env.action_space.seed(0)
    env.reset(seed=0)
    while True:
        observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
        yield env.reset()[0] if terminated or truncated else observation


def percent_alike(game: str, frames: list[np.ndarray], size: int, device: str) -> float:
    """Of the frames, in batches of `size`: those in which a device finds the CPU path's boxes, scores and encodings."""
    expected, runtime = load_bundle(game, device="cpu").runtime(), load_bundle(game, device=device).runtime()
    alike = []
    for start in range(0, len(frames), size):
        batch = frames[start : start + size]
        for own, true in zip(runtime.propose(batch), expected.propose(batch), strict=True):
            pairs = zip(own, true, strict=True)
            alike.append(all(a.shape == b.shape and np.allclose(a, b, atol=_TOLERANCE) for a, b in pairs))
    return 100 * float(np.mean(alike))


def take_turns(variants: list[Callable[[], object]], seconds: float) -> list[float]:
    """The median microseconds of a call of each. Every call ends with its results on the host."""
    times: list[list[float]] = [[] for _ in variants]
    for _ in range(_ROUNDS):
        for call, own in zip(variants, times, strict=True):
            calls, began = 0, time.perf_counter()
            while (spent := time.perf_counter() - began) < seconds / _ROUNDS / len(variants) or not calls:
                call()
                calls += 1
            own.append(1e6 * spent / calls)
    return [median(own) for own in times]


def time_single_env(game: str, devices: list[str], seconds: float) -> list[object]:
    with ExitStack() as stack:
        envs = [stack.enter_context(closing(gym.make(f"ALE/{game}-v5"))) for _ in range(1 + len(devices))]
        envs[1:] = [MOCObjectWrapper(env, device=device) for env, device in zip(envs[1:], devices, strict=True)]
        steps = [partial(next, random_play(env)) for env in envs]
        for step in steps * _OPENING_STEPS:
            step()
        return [game, *map(round, take_turns(steps, seconds)), envs[-1].device]


def time_batches(
    game: str, frames: list[np.ndarray], size: int, devices: list[str], threads: int, seconds: float
) -> list[object]:
    """Each env of a batch replays `frames` from a place of its own, and is a stream, as in a vector wrapper."""
    streams = list(range(size))
    batches = [[frames[(step + 37 * env) % len(frames)] for env in streams] for step in range(len(frames))]
    bundles = [load_bundle(game, device=device) for device in devices]
    runtimes = [bundle.runtime(threads) for bundle in bundles]
    calls = [partial(lambda own, feed: own.propose(next(feed), streams), own, cycle(batches)) for own in runtimes]
    for call in calls * 2:
        call()
    deadline = time.perf_counter() + _WARM_UP_SECONDS
    while getattr(runtimes[-1], "is_timing", False) and time.perf_counter() < deadline:
        calls[-1]()
    times = take_turns(calls, seconds)
    chosen = "undecided" if getattr(runtimes[-1], "is_timing", False) else bundles[-1].device
    return [game, size, *(f"{own / size:.1f}" for own in times), chosen]


def main(
    device: str = "cuda",
    games: tuple[str, ...] = ("Pong", "Riverraid", "MsPacman"),
    sizes: tuple[int, ...] = (1, 4, 16, 32, 64, 128, 256),
    seconds: float = 75,
    frames: int = 500,
    threads: int | None = None,
    tests: bool = True,
    out: Path = ROOT / "build" / "gpu.md",
) -> None:
    """Run the CUDA tests, the check and the benchmark, within ten minutes.

    Args:
        device: The GPU. With "cpu", the GPU's code runs on the CPU, which only checks this script.
        games: Those to time.
        sizes: Frames in a batch.
        seconds: Shared among all timings. Warming up comes on top.
        frames: Of each game, which the batches are made of.
        threads: Of the tuned CPU path; by default, all cores that this process may use.
        tests: Whether to run the CUDA tests first.
        out: Where the tables are written.
    """
    if device != "cpu" and not torch.cuda.is_available():
        sys.exit(
            f"No GPU: torch {torch.__version__} finds no CUDA device, so nothing was tested or timed. Run this on a "
            "machine with one and a CUDA build of torch, or pass --device cpu to check only the script."
        )
    if seconds <= 0 or not games or not sizes or min(*sizes, frames) < 1:
        sys.exit("--games must name a game, and --seconds, --sizes and --frames must be positive.")
    threads = threads or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
    devices = ["cpu", f"graph-{device}", f"torch-{device}", "auto" if device == "cuda" else f"fastest-{device}"]
    for game in games:
        load_bundle(game, device=devices[1])  # Refuses a wrong name before the tests take their minutes.
    out.parent.mkdir(parents=True, exist_ok=True)
    passed = not tests or run_tests()

    share, checks, singles, batches = seconds / len(games) / (1 + len(sizes)), [], [], []
    for game in games:
        print(f"Timing {game}", flush=True)
        singles.append(time_single_env(game, devices, share))
        with closing(gym.make(f"ALE/{game}-v5")) as env:
            seen = list(islice(random_play(env), _OPENING_STEPS, _OPENING_STEPS + frames))
        checks.append([game, *(percent_alike(game, seen, max(sizes), own) for own in devices[1:3])])
        batches += [time_batches(game, seen, size, devices, threads, share) for size in sizes]

    if device == "cpu":
        hardware, verdict = "NO GPU: the CUDA columns ran on the CPU and say nothing of one", "needed a GPU"
    else:
        hardware, verdict = f"{torch.cuda.get_device_name(device)}, CUDA {torch.version.cuda}", "passed"
    verdict = "were not run" if not tests else verdict if passed else "FAILED"
    columns = ["CPU", "CUDA graph", "Eager CUDA", "Auto", "Auto chose"]
    report = [
        "## On a GPU",
        f"`{' '.join(['python benchmarks/gpu.py', *sys.argv[1:]])}`. {hardware}; torch {torch.__version__}; "
        f"{processor_name()}. The CUDA tests {verdict}.",
        f"Percentage of {frames} frames, in batches of {max(sizes)}, that give what the CPU path gives:",
        table(["Game", *columns[1:3]], checks),
        "Microseconds a step of one env in `MOCObjectWrapper`, with the emulator, under random play:",
        table(["Game", "Bare step", *columns], singles),
        f"Microseconds a frame of the detector alone, transfers included, with `threads={threads}` on the CPU:",
        table(["Game", "Batch", *columns], batches),
    ]
    out.write_text("\n\n".join(report) + "\n")
    print("", *report, f"Written to {out}", sep="\n\n")
    if differing := [game for game, *shares in checks if min(shares) < _LEAST_ALIKE]:
        sys.exit(f"The batches differ from the CPU path in {', '.join(differing)}.")
    if not passed:
        sys.exit("The CUDA tests failed.")


if __name__ == "__main__":
    tyro.cli(main)
