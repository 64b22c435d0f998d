"""A bundle for a game whose looks have changed, with the classes and slots of the old one. It needs no labels."""

import os
from contextlib import closing
from dataclasses import replace

import gymnasium as gym

from ocperception.core.architecture import SpaceSettings
from ocperception.core.policy import Policy
from ocperception.data.sources.kinds import FrameSource, open_footage
from ocperception.envs.atari.inspection import AtariSetup
from ocperception.kernels.interrupts import interruptible
from ocperception.perception.bundle.bundle import Bundle, load_bundle
from ocperception.perception.bundle.small import is_small
from ocperception.training.pipeline.stages import make_bundle
from ocperception.training.pipeline.start import EarlierBundle, check_frame_size
from ocperception.training.presets import settings_for
from ocperception.training.settings import TrainSettings
from ocperception.training.trainer.options import RunOptions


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
    settings = settings or adaptation_settings(old)
    with closing(open_footage(changed, agent, labels=False)) as footage:
        check_frame_size(old, footage)
    if original is None and old.provenance["data"]["play"] == "recorded":
        raise ValueError(f"{bundle} was trained on a recording. Pass that recording as original.")
    setup = AtariSetup.of(changed) if isinstance(changed, gym.Env) else None
    start = EarlierBundle(
        bundle=old,
        original=old.game if original is None else original,
        agent=agent if original is None else None,
        variant=setup.variant if setup else {},
    )
    return make_bundle(
        changed,
        out,
        settings,
        RunOptions(device=device, threads=threads, checkpoint_every=checkpoint_every, progress=progress),
        start=start,
        agent=agent,
        ram=False,
        shrink=old.shrink.factor,
        small=is_small(old.network.tensors) and settings.model == "space",
        overwrite=overwrite,
        command=command,
    )


def adaptation_settings(old: Bundle) -> TrainSettings:
    """The default recipe, for a network like `old`'s."""
    sizes = old.network.settings
    if isinstance(sizes, SpaceSettings):
        return TrainSettings(space=sizes)
    return replace(settings_for(old.game, "slot-attention"), slots=sizes)
