"""Trains a model under MOC, from frames alone."""

import math
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from ocperception.core.checks import MAX_SEED
from ocperception.data.dataset import Stacks
from ocperception.models.build import build_model
from ocperception.models.space.background import StillBackground
from ocperception.models.space.model import Space
from ocperception.motion.sources import MOTION_SOURCES, MotionSource, choose_source
from ocperception.motion.targets import Scene
from ocperception.perception.devices import training_device
from ocperception.training.batches import Batches
from ocperception.training.checkpoint import load_checkpoint, save_checkpoint
from ocperception.training.isolation import isolated
from ocperception.training.moc.objective import MOCObjective
from ocperception.training.run_folder import Input, RunFolder, open_run
from ocperception.training.settings import TrainSettings

_LOG_EVERY = 25
_WARM_UP_SHARE = 0.03
_FROZEN_NORM_SHARE = 0.5
"""For this last share of training, batch norm uses the fixed statistics of inference, so that boxes settle exactly."""


def motion_name(stacks: Stacks, settings: TrainSettings) -> str:
    return choose_source(stacks.sample_frames(32)) if settings.motion == "auto" else settings.motion


def train_model(
    model: Any, data: str | os.PathLike[str], out: str | os.PathLike[str], settings: TrainSettings, device: str = "auto"
) -> None:
    """Train your own `DiscoveryModel` in place. `out` gets logs, and a checkpoint from which the same call resumes."""
    stacks = Stacks(data, "train")
    device, given = training_device(device), Input(str(stacks.folder.resolve()), stacks.fingerprint)
    with open_run(Path(out), "model", {"data": given, **asdict(settings)}, False) as run:
        train_detector(stacks, settings, run, model=model, device=device)


def train_detector(
    stacks: Stacks,
    settings: TrainSettings,
    run: RunFolder,
    *,
    model: Any = None,
    motion_source: MotionSource | None = None,
    augment: Callable[[list[Scene], np.random.Generator], None] | None = None,
    watch: Callable[[int, Any], None] | None = None,
    device: str = "cpu",
    threads: int = 1,
    checkpoint_every: int = 250,
    progress: bool = True,
) -> Any:
    """Train, or resume from `run`'s checkpoint; a resumed run ends with the weights of an unbroken one.

    `model` replaces the one that `settings` describe. `watch` gets the count of steps and the model after each.
    """
    if len(stacks) < 2:
        raise ValueError(f"{stacks.folder} has {len(stacks)} training stacks; collect a few thousand")
    settings = settings.decoding_all() if settings.scheme == "base" else settings
    with isolated(settings.seed, threads):
        source = motion_source or MOTION_SOURCES[motion_name(stacks, settings)]()
        batches = Batches(stacks, source, settings.sprites, settings.repainted)
        model = build_model(settings.architecture, stacks.frame_size) if model is None else model
        if isinstance(model, Space) and isinstance(model.background, StillBackground):
            model.background.still.data.copy_(torch.from_numpy(batches.typical_frame / 255))
        model.to(device)
        objective = MOCObjective(model, settings.moc, settings.scheme)
        optimizer = torch.optim.Adam(_parameter_groups(model, settings), betas=(0.9, 0.99), fused=True)
        peaks = [group["lr"] for group in optimizer.param_groups]
        mixed = settings.precision == "mixed" or (settings.precision == "auto" and _has_bfloat16(device))
        done = 0
        if run.checkpoint.exists():
            state = load_checkpoint(run.checkpoint)
            model.load_state_dict(state["model"])
            optimizer.load_state_dict(state["optimizer"])
            done = state["step"]

        steps = range(done, settings.steps)
        with (
            SummaryWriter(str(run.logs), purge_step=done) as log,
            tqdm(
                steps, "Training", settings.steps, initial=done, unit="step", mininterval=1, disable=not progress
            ) as bar,
        ):
            for step in bar:
                rng = np.random.default_rng([settings.seed, step])
                torch.manual_seed(int(rng.integers(MAX_SEED)))
                share = step / settings.steps
                _set_mode(model, frozen=share >= 1 - _FROZEN_NORM_SHARE, mixed=mixed)
                if isinstance(model, Space):
                    model.elbo_settings = settings.elbo.at(share)
                warm_up = min(1.0, (step + 1) / (_WARM_UP_SHARE * settings.steps))
                decay = (1 + math.cos(math.pi * share)) / 2 if settings.decay == "cosine" else 1
                for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                    group["lr"] = peak * warm_up * decay
                scenes = batches.draw(settings.pairs, settings.pasted, rng)
                # Decoded frames stay as they are, since the background model has learned their scenery.
                batches.repaint(scenes[settings.elbo.reconstructed_frames :], rng)
                if augment is not None:
                    augment(scenes, rng)
                terms = objective(scenes, share, device)
                if not terms["loss"].isfinite():
                    if run.record.exists():
                        run.give_up()
                    raise ValueError(f"The loss diverged at step {step}. Start again with a lower learning_rate.")
                optimizer.zero_grad()
                terms["loss"].backward()
                for part in model.children():  # Apart, since their losses differ in scale.
                    torch.nn.utils.clip_grad_norm_(part.parameters(), 100.0, foreach=True)
                optimizer.step()
                if step % _LOG_EVERY == 0:
                    values = {name: term.item() for name, term in terms.items()}
                    for name, value in values.items():
                        log.add_scalar(f"train/{name}", value, step)
                    shown = {name: f"{values[name]:.3f}" for name in ("presence", "where", "mask") if name in values}
                    bar.set_postfix(shown, refresh=False)
                if watch is not None:
                    _set_mode(model, frozen=True, mixed=False)
                    watch(step + 1, model.eval())
                if (step + 1) % checkpoint_every == 0 or step + 1 == settings.steps:
                    state = {"step": step + 1, "model": model.state_dict(), "optimizer": optimizer.state_dict()}
                    save_checkpoint(run.checkpoint, state)
    _set_mode(model, frozen=True, mixed=False)
    return model.eval()


def _parameter_groups(model: torch.nn.Module, settings: TrainSettings) -> list[dict[str, Any]]:
    if settings.background_rate is None or not isinstance(model, Space):
        return [{"params": model.parameters(), "lr": settings.learning_rate}]
    return [
        {"params": [*model.proposer.parameters(), *model.coder.parameters()], "lr": settings.learning_rate},
        {"params": model.background.parameters(), "lr": settings.background_rate},
    ]


def _set_mode(model: torch.nn.Module, frozen: bool, mixed: bool) -> None:
    for part in model.modules():
        part.training = not (frozen and isinstance(part, torch.nn.BatchNorm2d))
        if hasattr(part, "mixed_precision"):
            part.mixed_precision = mixed and not frozen  # type: ignore[assignment]


def _has_bfloat16(device: str) -> bool:
    return device.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)
