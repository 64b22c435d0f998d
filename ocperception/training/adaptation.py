"""A bundle for a game whose looks have changed, with the classes and slots of the old one. It needs no labels."""

import os
from contextlib import closing
from dataclasses import replace

import gymnasium as gym
import numpy as np

from ocperception.core.architecture import SpaceSettings
from ocperception.core.games import Game
from ocperception.core.policy import Policy
from ocperception.core.schema import SlotSchema
from ocperception.data.sources.atari_play import Exploration
from ocperception.data.sources.kinds import FrameSource, open_footage
from ocperception.envs.atari.inspection import AtariSetup
from ocperception.formats.paths import user_path
from ocperception.kernels.interrupts import interruptible
from ocperception.perception.bundle.bundle import Bundle, load_bundle
from ocperception.perception.bundle.classifier import Classifier
from ocperception.perception.bundle.small import is_small
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import RunFolder
from ocperception.training.bundle_run import open_bundle_run
from ocperception.training.classes.detector import fit_classifier
from ocperception.training.classes.inheritance import classes_from_bundle
from ocperception.training.classes.sightings import Sightings
from ocperception.training.collecting import collect, open_frames
from ocperception.training.options import RunOptions
from ocperception.training.presets import as_begun, settings_for
from ocperception.training.saving import provenance_of, save_with_reports
from ocperception.training.scoring import score_detector
from ocperception.training.settings import TrainSettings
from ocperception.training.trainer import fit_teacher, train_network

_ORIGINAL_STACKS = 1000


@interruptible
def adapt_bundle(
    bundle: str | os.PathLike[str],
    changed: FrameSource,
    out: str | os.PathLike[str],
    settings: TrainSettings | None = None,
    *,
    original: FrameSource | None = None,
    agent: Policy | None = None,
    device: str = "auto",
    threads: int = 1,
    checkpoint_every: int = 250,
    overwrite: bool = False,
    progress: bool = True,
    command: str | None = None,
) -> Bundle:
    """Train a detector on a changed game, and give it an old bundle's schema, so that agents play on.

    Each of its clusters gets the old class whose objects have that size and place. The same call resumes a run.

    Args:
        bundle: A shipped game's name, or a bundle's folder.
        changed: The changed game: an env or its id, or a recording.
        out: The folder for the new bundle.
        settings: How the detector is trained; by default as in `train_bundle`, with the old network's size.
        original: The env or recording that `bundle` was made for, if that is not the game that it names.
        agent: Plays half of an ALE game's frames.
        device: Where the network trains: "auto", "cpu" or a torch device.
        threads: CPU threads for torch.
        checkpoint_every: Steps between checkpoints.
        overwrite: Replace a finished bundle, or an unfinished run with other settings.
        progress: Show progress bars.
        command: The command line to record in the provenance and the card.

    Returns:
        The saved bundle.

    Example:
        This takes a few minutes.

        >>> env = gym.wrappers.TransformObservation(gym.make("ALE/Pong-v5"), lambda frame: 255 - frame, None)
        >>> adapt_bundle("Pong", env, "inverted-pong").schema == load_bundle("Pong").schema  # doctest: +SKIP
        True
    """
    old = load_bundle(bundle, device="cpu")
    settings = as_begun(settings or adaptation_settings(old), RunFolder.inside(user_path(out), "bundle"))
    options = RunOptions(device=device, threads=threads, checkpoint_every=checkpoint_every, progress=progress)
    with closing(open_footage(changed, agent, labels=False)) as footage:
        _check_size(old, footage.name, footage.frame_size)
    if original is None and old.provenance["data"]["play"] == "recorded":
        raise ValueError(f"{bundle} was trained on a recording. Pass that recording as original.")
    setup = AtariSetup.of(changed) if isinstance(changed, gym.Env) else None
    variant = setup.variant if setup else {}
    with (
        open_frames(changed, data=None, agent=agent, ram=False, shrink=old.shrink.factor) as frames,
        open_bundle_run(out, frames, settings, motion_source=None, overwrite=overwrite) as run,
    ):
        old_boxes = _boxes_by_class(
            old, old.game if original is None else original, agent if original is None else None
        )
        splits = collect(frames, run, settings.seed, progress)
        with isolated(settings.seed, threads):
            teacher = fit_teacher(splits.train, settings)
            network = train_network(splits.train, teacher, settings, run, options)
            network = network.small() if is_small(old.network.tensors) and settings.model == "space" else network

            sightings = Sightings.in_whole_frames(network, splits.train)
            classes = classes_from_bundle(sightings, old, old_boxes, variant, settings.seed)
            detector = fit_classifier(network, classes, sightings, splits.train, teacher, settings)

            scores = score_detector(detector, teacher, splits.test, ram=False)
            provenance = provenance_of(command, settings, splits.train, teacher, classes, scores)
            adapted = detector.bundle(provenance=provenance, scores=scores.against_ram)
            save_with_reports(adapted, splits.test, run.results)
    return adapted


def adaptation_settings(old: Bundle) -> TrainSettings:
    """The default recipe, for a network like `old`'s."""
    sizes = old.network.settings
    if isinstance(sizes, SpaceSettings):
        return TrainSettings(space=sizes)
    return replace(settings_for(old.game, "slot-attention"), slots=sizes)


def _check_size(old: Bundle, name: str, frame_size: tuple[int, int]) -> None:
    if tuple(frame_size) != old.shrink.frame_size:
        raise ValueError(
            f"The bundle takes frames of {old.shrink.frame_size}, but {name} has {frame_size}. Train it anew."
        )


def _boxes_by_class(old: Bundle, source: FrameSource, agent: Policy | None) -> list[np.ndarray]:
    """The boxes that the old network finds, without the offsets that fit them to RAM."""
    unedited = Game(old.game, SlotSchema(dict.fromkeys(old.ridge.names, 1)), old.spec.playfield)
    classifier = Classifier(replace(old.ridge, offsets=np.zeros_like(old.ridge.offsets)), unedited)
    runtime = old.runtime()
    with closing(open_footage(source, agent, False, Exploration(search_steps=0))) as footage:
        _check_size(old, footage.name, footage.frame_size)
        samples = footage.samples("train", _ORIGINAL_STACKS, 0, {})
        found = [
            classifier.label(runtime.propose_one(old.shrink(stack[turn % len(stack)])))
            for turn, (stack, _) in enumerate(samples)
        ]
    return [np.concatenate([own.boxes[own.labels == name] for own in found]) for name in old.ridge.names]
