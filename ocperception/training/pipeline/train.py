"""A bundle for a new game."""

import os

from ocperception.core.checks import check_int
from ocperception.core.policy import Policy
from ocperception.data.sources.kinds import FrameSource
from ocperception.formats.paths import user_path
from ocperception.kernels.interrupts import interruptible
from ocperception.motion.sources import MotionSource
from ocperception.perception.bundle.bundle import Bundle
from ocperception.training.classes.fewshot import MAX_SHOTS
from ocperception.training.pipeline.stages import make_bundle
from ocperception.training.settings import TrainSettings
from ocperception.training.trainer.options import RunOptions


@interruptible
def train_bundle(
    game: FrameSource,
    out: str | os.PathLike[str],
    settings: TrainSettings | None = None,
    *,
    data: str | os.PathLike[str] | None = None,
    agent: Policy | None = None,
    ram: bool = True,
    shrink: int | None = None,
    motion_source: MotionSource | None = None,
    shots: int = 16,
    device: str = "auto",
    threads: int = 1,
    checkpoint_every: int = 250,
    overwrite: bool = False,
    progress: bool = True,
    command: str | None = None,
    small: bool = False,
) -> Bundle:
    """Train a bundle and save it in `out`, with its card, report and class table. The same call resumes a run.

    Args:
        game: An ALE game, a Gymnasium env or its id, or a recording: a video, a folder of images, or an array of
            frames.
        out: The folder for the bundle.
        settings: How the detector is trained; `TrainSettings()` by default.
        data: A data set from `ocperception collect`. Without one, frames are collected first.
        agent: Plays half of the collected frames; the rest is random play.
        ram: Name the classes and score the result from RAM, where it can be read. Otherwise, classes are clusters.
        shrink: The network sees every n-th pixel. By default, n gives about the size of an Atari frame.
        motion_source: Your own, in place of the one that `settings` name.
        shots: Labelled examples a class that the classifier keeps, up to 64.
        device: Where the network trains: "auto", "cpu" or a torch device.
        threads: CPU threads for torch.
        checkpoint_every: Steps between checkpoints.
        overwrite: Replace a finished bundle, or an unfinished run with other settings.
        progress: Show progress bars.
        command: The command line to record in the provenance and the card.
        small: Keep only what inference needs, in fewer bits: under 360 kB in place of 1.4 MB. It is scored as stored.

    Returns:
        The saved bundle.

    Example:
        This takes a few minutes.

        >>> train_bundle("Pong", "my-pong", TrainSettings(steps=2000)).schema.class_names  # doctest: +SKIP
        ('Player', 'Ball', 'Enemy')
    """
    settings = settings or TrainSettings()
    check_int("shots", shots, 1, MAX_SHOTS)
    if small and settings.model != "space":
        raise ValueError("Slot Attention needs its whole model to find objects. Leave out small, or train SPACE.")
    return make_bundle(
        game,
        out,
        settings,
        RunOptions(device=device, threads=threads, checkpoint_every=checkpoint_every, progress=progress),
        data=None if data is None else user_path(data),
        agent=agent,
        ram=ram,
        shrink=shrink,
        motion_source=motion_source,
        shots=shots,
        small=small,
        overwrite=overwrite,
        command=command,
    )
