"""Trains SPACE under MOC, from frames alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from ocperception.core.architecture import SpaceSettings
from ocperception.core.checks import MAX_SEED, check_int, check_number
from ocperception.data.dataset import Stacks
from ocperception.models.space.background import StillBackground
from ocperception.models.space.elbo import ElboSettings
from ocperception.models.space.model import Space
from ocperception.motion.sources import MOTION_SOURCES, MotionSource, choose_source
from ocperception.motion.targets import Scene
from ocperception.training.batches import Batches
from ocperception.training.checkpoint import load_checkpoint, save_checkpoint
from ocperception.training.isolation import isolated
from ocperception.training.moc.objective import MOCObjective, MOCSettings
from ocperception.training.run_folder import RunFolder

_LOG_EVERY = 25
_WARM_UP_SHARE = 0.03
_FROZEN_NORM_SHARE = 0.5
"""For this last share of training, batch norm uses the fixed statistics of inference, so that boxes settle exactly."""


@dataclass(frozen=True)
class TrainSettings:
    """How a detector is trained."""

    steps: int = 3000
    """Gradient steps."""
    pairs: int = 3
    """Pairs of frames a step."""
    learning_rate: float = 5e-3
    """The peak; it then falls to zero."""
    motion: Literal["auto", "scenery", "median", "flow", "mode", "backdrops"] = "auto"
    """For flat colours, for video, for a moving camera (opencv extra), the paper's, or for many backgrounds."""
    sprites: bool = True
    """Recurring sprites split merged blobs, steady boxes and are pasted; without them each blob is one object."""
    pasted: int = 48
    """The most sprites pasted into a frame."""
    precision: Literal["auto", "full", "mixed"] = "auto"
    """mixed runs the convolutions in bfloat16 until batch norm freezes; auto does so on GPUs that have it."""
    seed: int = 0
    """Fixes the data, the weights and the batches."""
    model: SpaceSettings = field(default_factory=SpaceSettings)
    moc: MOCSettings = field(default_factory=MOCSettings)
    elbo: ElboSettings = field(default_factory=ElboSettings)

    def __post_init__(self) -> None:
        check_int("steps", self.steps, 1, 10**8)
        check_int("pairs", self.pairs, 1, 256)
        check_int("pasted", self.pasted, 0, 256)
        check_int("seed", self.seed, 0, MAX_SEED)
        check_number("learning_rate", self.learning_rate, 1e-9, 1)
        if self.motion not in ("auto", *MOTION_SOURCES):
            raise ValueError(f"motion must be auto or one of {', '.join(MOTION_SOURCES)}; got {self.motion!r}")


def motion_name(stacks: Stacks, settings: TrainSettings) -> str:
    return choose_source(stacks.sample_frames(32)) if settings.motion == "auto" else settings.motion


def train_detector(
    stacks: Stacks,
    settings: TrainSettings,
    run: RunFolder,
    *,
    motion_source: MotionSource | None = None,
    augment: Callable[[list[Scene], np.random.Generator], None] | None = None,
    device: str = "cpu",
    threads: int = 1,
    checkpoint_every: int = 250,
    progress: bool = True,
) -> Space:
    """Train, or resume from `run`'s checkpoint; a resumed run ends with the weights of an unbroken one."""
    if len(stacks) < 2:
        raise ValueError(f"{stacks.folder} has {len(stacks)} training stacks; collect a few thousand")
    with isolated(settings.seed, threads):
        batches = Batches(stacks, motion_source or MOTION_SOURCES[motion_name(stacks, settings)](), settings.sprites)
        model = Space(settings.model, stacks.frame_size, settings.elbo)
        if isinstance(model.background, StillBackground):
            model.background.still.data.copy_(torch.from_numpy(batches.typical_frame / 255))
        model.to(device)
        objective = MOCObjective(model, settings.moc)
        optimizer = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99), fused=True)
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
                model.train(share < 1 - _FROZEN_NORM_SHARE)
                model.proposer.mixed_precision = mixed and model.training
                warm_up = min(1.0, (step + 1) / (_WARM_UP_SHARE * settings.steps))
                optimizer.param_groups[0]["lr"] = settings.learning_rate * warm_up * (1 + math.cos(math.pi * share)) / 2
                scenes = batches.draw(settings.pairs, settings.pasted, rng)
                if augment is not None:
                    augment(scenes, rng)
                terms = objective(scenes, share)
                if not terms["loss"].isfinite():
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
                    bar.set_postfix(
                        {name: f"{value:.3f}" for name, value in values.items() if name in ("presence", "where")},
                        refresh=False,
                    )
                if (step + 1) % checkpoint_every == 0 or step + 1 == settings.steps:
                    state = {"step": step + 1, "model": model.state_dict(), "optimizer": optimizer.state_dict()}
                    save_checkpoint(run.checkpoint, state)
    model.proposer.mixed_precision = False
    return model.eval()


def _has_bfloat16(device: str) -> bool:
    return device.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)
