"""One game of `train-games`: from nothing to a small bundle whose card says how to make it again."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from ocperception.data.collect import SPLIT_SIZES, collect_dataset
from ocperception.data.dataset import MANIFEST
from ocperception.formats.store import was_made_by
from ocperception.perception.bundle.bundle import Bundle
from ocperception.runs.run_folder import RunFolder
from ocperception.sweep.cpu_clock import counting_cpu, read_seconds, write_seconds
from ocperception.training.pipeline.card import write_card
from ocperception.training.pipeline.train import train_bundle
from ocperception.training.settings import TrainSettings
from ocperception.training.shipping.collect_command import collect_command

_CLOCK = "cpu-time.json"
_TEST_STACKS = 256
"""Shipped bundles are scored in play, so these serve the report alone."""


def train_game(data_root: Path, job: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make the bundle of `job["game"]` in `folder`, in `job["steps"]` steps, from the data set in `data_root`/GAME."""
    game, steps, seed = job["game"], job["steps"], job.get("seed", 0)
    data, clock = data_root / game, folder / _CLOCK
    if not (data / MANIFEST).exists():
        _collect(game, data)
    flags = "" if steps == TrainSettings.steps else f" --steps {steps}"
    flags += f" --seed {seed}" if seed else ""
    command = (
        f"{collect_command(data)} --out {game}-data\n"
        f"ocperception train {game} --data {game}-data --small --device cpu{flags} --out {game}-bundle"
    )
    if not RunFolder.inside(folder, "bundle").checkpoint.exists():
        clock.unlink(missing_ok=True)
    with counting_cpu(clock):
        bundle = train_bundle(
            game,
            folder,
            TrainSettings(steps=steps, seed=seed),
            data=data,
            device="cpu",
            overwrite=was_made_by(folder, "bundle", command),
            command=command,
            small=True,
        )
    minutes = {"collecting": _minutes(data / _CLOCK), "training": _minutes(clock)}
    _record(bundle, minutes, folder)
    return {"cpu_minutes": minutes}


def _collect(game: str, data: Path) -> None:
    start = time.process_time()
    collect_dataset(game, data, SPLIT_SIZES["default"] | {"validation": 0, "test": _TEST_STACKS})
    write_seconds(data / _CLOCK, time.process_time() - start)


def _minutes(clock: Path) -> float | None:
    return None if (seconds := read_seconds(clock)) is None else round(seconds / 60, 1)


def _record(bundle: Bundle, minutes: dict[str, float | None], folder: Path) -> None:
    timed = replace(bundle, provenance=bundle.provenance | {"cpu_minutes": minutes})
    timed.save(folder, overwrite=True)
    write_card(timed, folder)
