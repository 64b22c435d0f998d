"""The work of a reproduction's jobs."""

import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import safetensors.numpy

from ocperception.agents.agent.loading import load_agent
from ocperception.core.detections import Detections
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.policy import Policy
from ocperception.data.collect import collect_dataset
from ocperception.data.dataset import SPLITS, Stacks
from ocperception.envs.make import make_env, make_frame_env
from ocperception.envs.wrappers.base import ObjectWrapper
from ocperception.evaluation.discovery.scores import Evaluator, detection_scores, score_model
from ocperception.evaluation.rollout.driver import play_episode
from ocperception.evaluation.rollout.episodes import HELD_OUT_SEED
from ocperception.formats.files import read_manifest, write_atomically, write_json
from ocperception.formats.upgrades.run import with_earlier_defaults
from ocperception.games import find_game
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.bundle.network import Network
from ocperception.perception.detector import FrameDetector
from ocperception.perception.health.calibration import Calibration
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import FORMAT_VERSION, open_run
from ocperception.training.classes.naming import classes_from_ram
from ocperception.training.classes.sightings import NothingFound, Sightings
from ocperception.training.presets import settings_for
from ocperception.training.trainer.fitting import train_detector
from ocperception.training.trainer.options import RunOptions

_CURVE_POINTS, _CURVE_FRAMES = 40, 24
_SHOTS = 16
_SIGHTED_STACKS = 400


def prepare(job: dict[str, Any], folder: Path) -> dict[str, list[float]]:
    """Collect a game's data set, and measure the returns that need no detector."""
    agent = load_agent(f"ALE/{job['game']}-v5")
    if not (folder / "data").exists():
        sizes = dict(zip(SPLITS, job["stacks"], strict=True))
        collect_dataset(job["game"], folder / "data", sizes, agent=agent, search_steps=0)
    if [len(Stacks(folder / "data", split)) for split in SPLITS] != job["stacks"]:
        raise ValueError(f"{folder} has a data set of other sizes. Choose another --out.")
    with closing(make_env(job["game"], source="ram")) as env:
        return {name: _returns(env, own, 0, job["episodes"]) for name, own in (("ram", agent), ("random", None))}


def train_and_score(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Train the detector of one of `Plan.runs`, and return its scores and learning curve."""
    game, data = job["game"], folder.parent / job["game"] / "data"
    # Like the paper, these runs stay with a game's first screens and their own scenery.
    settings = settings_for(game, job["model"], job["scheme"], job["preset"])
    settings = replace(settings, seed=job["seed"], steps=job["steps"], repainted=0)
    settings = replace(settings, motion=job.get("motion", settings.motion))
    stacks, evaluator = Stacks(data, "train"), Evaluator(Stacks(data, "validation"), _CURVE_FRAMES)
    with open_run(folder, "detector", job, overwrite=False) as run, isolated(settings.seed, 1):
        settings = with_earlier_defaults(settings, run.record, "reproduction")
        path = run.work / "curve.json"
        curve = read_manifest(path, FORMAT_VERSION)["points"] if path.exists() else {}

        seconds, resumed = None, time.process_time()

        def watch(step: int, model: Any) -> None:
            nonlocal seconds, resumed
            if seconds is None:
                earlier = (own["cpu_seconds"] for at, own in curve.items() if int(at) < step)
                seconds = max(earlier, default=0.0)
            if step % -(-settings.steps // _CURVE_POINTS) == 0 or step == settings.steps:
                seconds += time.process_time() - resumed
                curve[str(step)] = detection_scores(evaluator(model)["relevant"]) | {"cpu_seconds": seconds}
                resumed = time.process_time()
                write_json(path, {"format_version": FORMAT_VERSION, "points": curve})

        model = train_detector(stacks, settings, run, RunOptions(device="auto"), watch=watch)
        network = Network.of(model)
        write_atomically(folder / "model.safetensors", safetensors.numpy.save(network.tensors))
        result: dict[str, Any] = {"cpu_minutes": curve[str(settings.steps)]["cpu_seconds"] / 60, "curve": curve}
        result |= score_model(model, data)
        if job["episodes"]:
            detector = _named(network, stacks, settings.seed)
            schema = find_game(game).describe(stacks.frame_size).schema
            with closing(ObjectWrapper(make_frame_env(game), detector, schema)) as env:
                agent = load_agent(f"ALE/{game}-v5")
                result["returns"] = _returns(env, agent, settings.seed * job["episodes"], job["episodes"])
    return result


def _named(network: Network, stacks: Stacks, seed: int) -> FrameDetector:
    """A detector that finds no object leaves its agent with an empty vector."""
    runtime = network.runtime(stacks.frame_size, (0, 0, *stacks.frame_size[::-1]))
    try:
        classes = classes_from_ram(Sightings.of(runtime, stacks, _SIGHTED_STACKS), stacks, _SHOTS, seed)
    except NothingFound:
        return lambda _: Detections(np.zeros((0, 4)), [])
    calibration = Calibration.lenient(classes.ridge.names)
    return Bundle(classes.spec, network, classes.ridge, stacks.shrink, DEFAULT_FRAME_SKIP, {}, {}, calibration).stream()


def _returns(env: gym.Env, agent: Policy | None, first: int, count: int) -> list[float]:
    return [play_episode(env, agent, HELD_OUT_SEED + first + episode).score for episode in range(count)]
