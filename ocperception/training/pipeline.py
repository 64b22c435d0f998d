"""From nothing to a bundle: collect, fit the motion teacher, train, find the classes, score, save."""

import os

from ocperception.core.checks import check_int
from ocperception.core.policy import Policy
from ocperception.data.labels import has_labels
from ocperception.data.sources.kinds import FrameSource
from ocperception.formats.paths import user_path
from ocperception.kernels.interrupts import interruptible
from ocperception.motion.sources import MotionSource
from ocperception.perception.bundle.bundle import Bundle
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import RunFolder
from ocperception.training import player_check
from ocperception.training.bundle_run import open_bundle_run
from ocperception.training.classes.detector import fit_classifier
from ocperception.training.classes.fewshot import MAX_SHOTS
from ocperception.training.classes.naming import classes_from_clusters, classes_from_ram
from ocperception.training.classes.sightings import Sightings
from ocperception.training.collecting import collect, open_frames
from ocperception.training.options import RunOptions
from ocperception.training.presets import as_begun
from ocperception.training.saving import provenance_of, save_with_reports
from ocperception.training.scoring import score_detector
from ocperception.training.settings import TrainSettings
from ocperception.training.thinning import within_size
from ocperception.training.trainer import fit_teacher, train_network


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
        small: Keep only what inference needs, in fewer bits: about 250 kB in place of 1.4 MB. It is scored as stored.

    Returns:
        The saved bundle.

    Example:
        This takes a few minutes.

        >>> train_bundle("Pong", "my-pong", TrainSettings(steps=2000)).schema.class_names  # doctest: +SKIP
        ('Player', 'Ball', 'Enemy')
    """
    settings = as_begun(settings or TrainSettings(), RunFolder.inside(user_path(out), "bundle"))
    check_int("shots", shots, 1, MAX_SHOTS)
    if small and settings.model != "space":
        raise ValueError("Slot Attention needs its whole model to find objects. Leave out small, or train SPACE.")
    options = RunOptions(device=device, threads=threads, checkpoint_every=checkpoint_every, progress=progress)
    stored = None if data is None else user_path(data)
    with (
        open_frames(game, data=stored, agent=agent, ram=ram, shrink=shrink) as frames,
        open_bundle_run(out, frames, settings, motion_source, overwrite) as run,
    ):
        splits = collect(frames, run, settings.seed, progress)
        with isolated(settings.seed, threads):
            teacher = fit_teacher(splits.train, settings, motion_source)
            network = train_network(splits.train, teacher, settings, run, options)
            network = network.small() if small else network

            sightings = Sightings.in_whole_frames(network, splits.train)
            if ram and has_labels(splits.train):
                classes = classes_from_ram(sightings, splits.train, shots, settings.seed)
            else:
                classes = classes_from_clusters(sightings, splits.train, settings.seed)
            detector = fit_classifier(network, classes, sightings, splits.train, teacher, settings)
            detector = within_size(detector, sightings) if small else detector

            scores = score_detector(detector, teacher, splits.test, ram=ram)
            provenance = provenance_of(command, settings, splits.train, teacher, classes, scores)
            if classes.has_ram_names:
                provenance[player_check.RECORD] = player_check.check_player(network, sightings, splits, settings.seed)
            bundle = detector.bundle(provenance=provenance, scores=scores.against_ram)
            save_with_reports(bundle, splits.test, run.results)
    return bundle
