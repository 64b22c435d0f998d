"""Fits the motion teacher and trains a model under it, from frames alone."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ocperception.data.dataset import Stacks
from ocperception.formats.fingerprints import Fingerprinted
from ocperception.models.build import build_model
from ocperception.motion.sources import MotionSource
from ocperception.motion.teacher import MotionTeacher
from ocperception.perception.bundle.network import Network
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import RunFolder, open_run
from ocperception.training.settings import TrainSettings
from ocperception.training.trainer.loop import Augment, Watch, run_steps
from ocperception.training.trainer.options import RunOptions


def fit_teacher(stacks: Stacks, settings: TrainSettings, source: MotionSource | None = None) -> MotionTeacher:
    """The teacher that `settings` describe. `source` replaces their motion source."""
    if len(stacks) < 2:
        raise ValueError(f"{stacks.folder} has {len(stacks)} training stacks; collect a few thousand")
    return MotionTeacher.fit(
        stacks,
        settings.motion if source is None else source,
        sprites=settings.sprites,
        repaints=settings.repainted > 0,
        settings=settings.teacher,
    )


def train_network(
    stacks: Stacks, teacher: MotionTeacher, settings: TrainSettings, run: RunFolder, options: RunOptions
) -> Network:
    """Train the model that `settings` describe. Its first weights come from torch's generator: call it `isolated`."""
    model = build_model(settings.architecture, stacks.frame_size)
    run_steps(model, stacks, teacher, settings, run, options)
    return Network.of(model)


def train_detector(
    stacks: Stacks,
    settings: TrainSettings,
    run: RunFolder,
    options: RunOptions,
    *,
    model: Any = None,
    motion_source: MotionSource | None = None,
    augment: Augment | None = None,
    watch: Watch | None = None,
) -> Any:
    """Fit the teacher and train, for studies that need the torch model and no bundle.

    `model` replaces the one that `settings` describe.
    """
    with isolated(settings.seed, options.threads):
        teacher = fit_teacher(stacks, settings, motion_source)
        model = build_model(settings.architecture, stacks.frame_size) if model is None else model
        run_steps(model, stacks, teacher, settings, run, options, augment, watch)
    return model


def train_model(
    model: Any,
    data: str | os.PathLike[str],
    out: str | os.PathLike[str],
    settings: TrainSettings,
    device: str = "auto",
    *,
    overwrite: bool = False,
) -> None:
    """Train your own model under MOC, in place. The same call resumes an interrupted run.

    Args:
        model: A torch module that is a `DiscoveryModel`.
        data: A data set from `ocperception collect`.
        out: The folder for the logs and the checkpoint.
        settings: The schedule, the scheme, the motion teacher and the losses.
        device: Where it trains: "auto", "cpu" or a torch device.
        overwrite: Replace an unfinished run that is damaged or has other settings.
    """
    stacks = Stacks(data, "train")
    options, given = RunOptions(device=device), Fingerprinted(str(stacks.folder.resolve()), stacks.fingerprint)
    with open_run(Path(out), "model", {"data": given, **asdict(settings)}, overwrite) as run:
        train_detector(stacks, settings, run, options, model=model)
