"""What a wrapped step costs, against a bare step in the same run."""

import itertools
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from ocperception.core.extras import is_installed
from ocperception.core.policy import Player, Policy
from ocperception.core.schema import DEFAULT_FEATURES
from ocperception.envs.atari.inspection import is_ale_game
from ocperception.envs.make import make_env, make_frame_env
from ocperception.envs.wrappers.class_choice import view_of
from ocperception.envs.wrappers.pixels import MOCObjectWrapper
from ocperception.envs.wrappers.ram import RAMObjectWrapper
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.cpu.memory import forget_memories
from ocperception.perception.devices import torch_device
from ocperception.perception.encoders import VectorEncoder
from ocperception.perception.tracking.tracker import Tracker

SEED = 0
BARE, ONE_LINE = "bare env", "MOCObjectWrapper"
OCATARI_MODES = ("RAM", "vision")
BRIEF_OCATARI_TURNS = 4
"""Its vision mode would take most of the time."""
_NO_VECTOR = ", no vector"


def record_actions(bundle: str, game: str, policy: Policy | None, count: int) -> list[int]:
    """Recorded beforehand, so that the policy is not timed."""
    if policy is None:
        with closing(gym.make(f"ALE/{game}-v5")) as bare:
            player = Player(None, int(bare.action_space.n), SEED)  # type: ignore[attr-defined]
        return [player.act(None) for _ in range(count)]
    view = view_of(policy.schema) if hasattr(policy, "schema") else {}
    with closing(make_env(game, bundle=bundle, device="cpu", **view)) as env:
        if not isinstance(env.action_space, gym.spaces.Discrete):
            env.action_space.seed(SEED)
            return [env.action_space.sample() for _ in range(count)]
        player = Player(policy, int(env.action_space.n), SEED)
        observation, _ = env.reset(seed=SEED)
        actions = []
        for _ in range(count):
            actions.append(player.act(observation))
            observation = _step(env, actions[-1])
    return actions


def _step(env: gym.Env, action: int) -> Any:
    observation, _, terminated, truncated, _ = env.step(action)
    return env.reset()[0] if terminated or truncated else observation


def make_ocatari(env_id: str, mode: str, vector: bool) -> Any:
    """OCAtari's own env, with or without its object vector. It swaps the two endings."""
    from ocatari.core import OCAtari

    return OCAtari(env_id, mode=mode, obs_mode="obj" if vector else "ori", create_buffer_stacks=[])


def _variants(bundle: str, loaded: Bundle, brief: bool) -> dict[str, Callable[[], gym.Env]]:
    env_id, bare = f"ALE/{loaded.game}-v5", partial(make_frame_env, loaded.game)
    makers: dict[str, Callable[[], gym.Env]] = {
        BARE: bare,
        ONE_LINE: lambda: MOCObjectWrapper(bare(), bundle),
    }
    for mode in OCATARI_MODES if is_installed("ocatari") and is_ale_game(loaded.game) else ():
        makers[f"OCAtari, {mode}"] = partial(make_ocatari, env_id, mode.lower(), vector=True)
        makers[f"OCAtari, {mode}{_NO_VECTOR}"] = partial(make_ocatari, env_id, mode.lower(), vector=False)
    if brief:
        return makers
    makers["MOCObjectWrapper, eager torch"] = lambda: MOCObjectWrapper(bare(), bundle, device="torch-cpu")
    if torch_device("auto") == "cuda":
        makers["MOCObjectWrapper, CUDA"] = lambda: MOCObjectWrapper(bare(), bundle, device="cuda")
    if find_game(loaded.game).has_ram_objects():
        makers["RAMObjectWrapper"] = lambda: RAMObjectWrapper(bare())
    return makers


def time_variants(
    bundle: str, loaded: Bundle, actions: Sequence[int], steps: int, brief: bool
) -> dict[str, dict[str, Any]]:
    """All replay the same actions, taking turns each `steps` steps. The first turn warms up."""
    makers = _variants(bundle, loaded, brief)
    envs: dict[str, gym.Env] = {}
    times: dict[str, list[float]] = {name: [] for name in makers}
    failures: dict[str, dict[str, Any]] = {}

    def take_turn(name: str) -> None:
        start = len(times[name]) * steps
        if not start:
            forget_memories()  # Or it would find the frames that another has just worked out.
            envs[name] = stack.enter_context(closing(makers[name]()))
            envs[name].reset(seed=SEED)
        began = time.perf_counter()
        for action in actions[start : start + steps]:
            _step(envs[name], action)
        times[name].append((time.perf_counter() - began) / steps * 1e6)

    with ExitStack() as stack:
        for turn, name in itertools.product(range(len(actions) // steps), makers):
            is_ocatari = name.startswith("OCAtari")
            if brief and name.endswith(_NO_VECTOR) and name.removesuffix(_NO_VECTOR) not in failures:
                continue
            last = min(turn, BRIEF_OCATARI_TURNS) if brief and is_ocatari else turn
            try:
                while len(times[name]) <= last and name not in failures:
                    take_turn(name)
            except Exception as error:
                # OCAtari's decoders can fail, and an unchecked game's RAM wrapper runs them too.
                if not is_ocatari and (name != "RAMObjectWrapper" or loaded.has_ram_names):
                    raise
                failures[name] = {"error": f"{type(error).__name__}: {error}"}
    timed = {name: own for name, own in times.items() if own or name in failures}
    return {name: failures.get(name) or compare(own[1:], times[BARE][1 : len(own)]) for name, own in timed.items()}


def compare(times: list[float], bare: list[float]) -> dict[str, Any]:
    low, median, high = np.percentile(np.divide(times, bare), [25, 50, 75]).tolist()
    return {"microseconds": float(np.median(times)), "bare_steps": median, "bare_steps_quartiles": [low, high]}


def time_stages(bundle: Bundle, actions: Sequence[int]) -> dict[str, float]:
    """Microseconds a step."""
    forget_memories()
    runtime, tracker = bundle.runtime(), Tracker(bundle.schema)
    encoder = VectorEncoder(bundle.schema.with_features(DEFAULT_FEATURES))
    with closing(make_frame_env(bundle.game)) as env:
        stages: dict[str, Callable[[Any], Any]] = {
            "emulator": lambda action: _step(env, action),
            "network and glimpses": lambda frame: runtime.propose(bundle.shrink(frame[None])),
            "ridge": lambda table: bundle.classifier.label_rows(table.rows),
            "tracker and vector": lambda found: encoder.encode(tracker.track(found)),
        }
        seconds: dict[str, list[float]] = {name: [] for name in stages}
        env.reset(seed=SEED)
        for value in actions:
            for name, stage in stages.items():
                began = time.perf_counter()
                value = stage(value)
                seconds[name].append(time.perf_counter() - began)
    # A stage's slowest call may be the one that compiles it.
    return {name: float(np.mean(sorted(own)[:-1] or own)) * 1e6 for name, own in seconds.items()}
