"""What a frame costs in vector envs of several sizes."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.envs.make import make_frame_env
from ocperception.envs.wrappers.vector import MOCVectorWrapper
from ocperception.evaluation.bench.steps import SEED, compare
from ocperception.kernels.threads import usable_cores
from ocperception.perception.bundle.bundle import load_bundle
from ocperception.perception.cpu.memory import forget_memories

_WARM_UP_STEPS = 60
"""Past the opening pause of most games, so that all sizes see play."""
_FRAMES_A_TURN = 256
NATIVE_ENVS = 16


class _Stopwatch(gym.vector.VectorWrapper):
    seconds = 0.0

    def step(self, actions: Any) -> Any:
        began = time.perf_counter()
        result = self.env.step(actions)
        self.seconds += time.perf_counter() - began
        return result


def time_batches(
    bundle: str, game: str, counts: Sequence[int], rounds: int, device: str
) -> dict[str, dict[str, float]]:
    """Microseconds a frame, in all and without the emulator, under random play. The sizes take turns."""
    times: dict[int, list[tuple[float, float]]] = {count: [] for count in counts}
    with ExitStack() as stack:
        inner = {
            count: _Stopwatch(gym.vector.SyncVectorEnv([partial(make_frame_env, game)] * count)) for count in times
        }
        envs = {
            count: stack.enter_context(closing(MOCVectorWrapper(inner[count], bundle, device=device)))
            for count in times
        }
        for turn in range(rounds + 1):
            for count, env in envs.items():
                if not turn:
                    env.reset(seed=SEED)
                    env.action_space.seed(SEED)
                steps = -(-_FRAMES_A_TURN // count) if turn else _WARM_UP_STEPS
                actions = [env.action_space.sample() for _ in range(steps)]
                inner[count].seconds, began = 0.0, time.perf_counter()
                for row in actions:
                    env.step(row)
                total = time.perf_counter() - began
                times[count].append((total / steps / count, (total - inner[count].seconds) / steps / count))
    return {
        str(count): dict(zip(("microseconds", "ours"), (1e6 * np.median(own[1:], axis=0)).tolist(), strict=True))
        for count, own in times.items()
    }


def time_native(bundle: str, game: str, rounds: int) -> dict[str, Any]:
    """ALE's own vector env on all cores, with and without the wrapper. They take turns at the same random actions."""

    threads, rng = min(usable_cores(), NATIVE_ENVS), np.random.default_rng(SEED)
    height, width = load_bundle(bundle, device="cpu").schema.frame_size
    rgb: dict[str, Any] = {"grayscale": False, "stack_num": 1, "maxpool": False}
    make = partial(
        gym.make_vec, f"ALE/{game}-v5", NATIVE_ENVS, num_threads=threads, img_height=height, img_width=width, **rgb
    )
    forget_memories()
    with closing(make()) as bare, closing(MOCVectorWrapper(make(), bundle, device="cpu", threads=threads)) as wrapped:
        times: list[list[float]] = [[], []]
        for turn in range(rounds + 1):
            steps = _FRAMES_A_TURN * 2 // NATIVE_ENVS if turn else _WARM_UP_STEPS
            actions = rng.integers(bare.single_action_space.n, size=(steps, NATIVE_ENVS))  # type: ignore[attr-defined]
            for env, own in zip((bare, wrapped), times, strict=True):
                if not turn:
                    env.reset(seed=SEED)
                began = time.perf_counter()
                for row in actions:
                    env.step(row)
                own.append((time.perf_counter() - began) / actions.size * 1e6)
    return {"envs": NATIVE_ENVS, "threads": threads} | compare(times[1][1:], times[0][1:])
