"""The gradient steps, with their schedule, logs and checkpoints."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from ocperception.core.checks import MAX_SEED
from ocperception.data.dataset import Stacks
from ocperception.models.space.background import StillBackground
from ocperception.models.space.model import Space
from ocperception.motion.targets import TrainingExample
from ocperception.motion.teacher import MotionTeacher
from ocperception.runs.checkpoint import load_checkpoint, save_checkpoint
from ocperception.runs.run_folder import RunFolder
from ocperception.training.moc.objective import MOCObjective
from ocperception.training.settings import TrainSettings
from ocperception.training.trainer.batches import Batches
from ocperception.training.trainer.optimizers import make_optimizer
from ocperception.training.trainer.options import RunOptions

Augment = Callable[[list[TrainingExample], np.random.Generator], None]
"""Changes a batch's examples in place."""
Watch = Callable[[int, Any], None]
"""Gets the count of steps and the model after each."""

_LOG_EVERY = 20
_FROZEN_NORM_SHARE = 0.5
"""For this last share of training, batch norm uses the fixed statistics of inference, so that boxes settle exactly."""


def run_steps(
    model: Any,
    stacks: Stacks,
    teacher: MotionTeacher,
    settings: TrainSettings,
    run: RunFolder,
    options: RunOptions,
    augment: Augment | None = None,
    watch: Watch | None = None,
) -> None:
    """Train `model` in place, from `run`'s checkpoint if it has one. It ends with the weights of an unbroken run."""
    device, batches = options.device, Batches(stacks, teacher, settings.repainted)
    settings = settings.decoding_all() if settings.scheme == "base" else settings
    if isinstance(model, Space) and isinstance(model.background, StillBackground):
        model.background.still.data.copy_(torch.from_numpy(teacher.typical_frame / 255))
    model.to(device)
    if isinstance(model, Space) and settings.untrained_encoder:
        model.coder.encoder.requires_grad_(False)
    objective = MOCObjective(model, settings.moc, settings.scheme, teacher.source_name == "shapes")
    optimizer = make_optimizer(model, settings)
    peaks = [group["lr"] for group in optimizer.param_groups]
    mixed = settings.precision == "mixed" or (settings.precision == "auto" and _has_bfloat16(device))
    parts = [list(part.parameters()) for part in model.children()]
    frozen, done = None, 0
    if run.checkpoint.exists():
        state = load_checkpoint(run.checkpoint)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["step"]

    steps = range(done, settings.steps)
    with (
        SummaryWriter(str(run.logs), purge_step=done) as log,
        tqdm(
            steps, "Training", settings.steps, initial=done, unit="step", mininterval=1, disable=not options.progress
        ) as bar,
    ):
        for step in bar:
            rng = np.random.default_rng([settings.seed, step])
            _seed_torch(int(rng.integers(MAX_SEED)), device)
            share = step / settings.steps
            was_frozen, frozen = frozen, share >= 1 - _FROZEN_NORM_SHARE
            if frozen != was_frozen or watch is not None:
                _set_mode(model, frozen=frozen, mixed=mixed)
            decoding_weight = 1
            if isinstance(model, Space):
                decoding_weight = 0 if step % settings.elbo.every else settings.elbo.every
                model.elbo_settings, model.decodes = settings.elbo.at(share), decoding_weight > 0
            warm_up = min(1.0, (step + 1) / max(settings.warm_up * settings.steps, 1))
            decay = (1 + math.cos(math.pi * share)) / 2 if settings.decay == "cosine" else 1
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                group["lr"] = peak * warm_up * decay
            examples = batches.draw(settings.pairs, settings.pasted, rng)
            # Decoded frames stay as they are, since the background model has learned their scenery.
            batches.repaint(examples[settings.elbo.reconstructed_frames :], rng)
            if augment is not None:
                augment(examples, rng)
            terms = objective(examples, share, device, decoding_weight)
            if isinstance(model, Space):
                model.decodes = True
            if not terms["loss"].isfinite():
                if run.record.exists():
                    run.give_up()
                raise ValueError(f"The loss diverged at step {step}. Start again with a lower learning_rate.")
            optimizer.zero_grad()
            terms["loss"].backward()
            for part in parts:  # Apart, since their losses differ in scale.
                _clip_gradients(part, settings.max_gradient_norm)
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
            if (step + 1) % options.checkpoint_every == 0 or step + 1 == settings.steps:
                state = {"step": step + 1, "model": model.state_dict(), "optimizer": optimizer.state_dict()}
                save_checkpoint(run.checkpoint, state)
    _set_mode(model, frozen=True, mixed=False)
    model.eval()


def _seed_torch(seed: int, device: str) -> None:
    # `torch.manual_seed` takes milliseconds to leave word for accelerators that have not started.
    (torch.default_generator.manual_seed if device == "cpu" else torch.manual_seed)(seed)


def _clip_gradients(parameters: list[torch.nn.Parameter], limit: float) -> None:
    """Scaling costs more than measuring, and is rarely needed."""
    gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
    if gradients and (norm := torch.stack(torch._foreach_norm(gradients)).norm()) > limit:
        torch.nn.utils.clip_grads_with_norm_(parameters, limit, norm)


def _set_mode(model: torch.nn.Module, frozen: bool, mixed: bool) -> None:
    for part in model.modules():
        part.training = not (frozen and isinstance(part, torch.nn.BatchNorm2d))
        if hasattr(part, "mixed_precision"):
            part.mixed_precision = mixed and not frozen  # type: ignore[assignment]


def _has_bfloat16(device: str) -> bool:
    return device.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)
