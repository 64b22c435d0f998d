"""The one way to a bundle: collect, fit the motion teacher, train, find the classes, score, save."""

import os
from dataclasses import asdict, replace
from pathlib import Path

from ocperception.core.policy import Policy
from ocperception.data.dataset import Stacks
from ocperception.data.labels import has_labels
from ocperception.data.sources.kinds import FrameSource
from ocperception.envs.atari.inspection import warn_once
from ocperception.formats.paths import user_path
from ocperception.formats.upgrades.run import with_earlier_defaults
from ocperception.games import find_game
from ocperception.motion.sources import MotionSource
from ocperception.motion.teacher import MotionTeacher
from ocperception.perception.bundle.bundle import Bundle
from ocperception.runs.isolation import isolated
from ocperception.runs.run_folder import RunFolder, open_run
from ocperception.training.classes.detector import fit_classifier
from ocperception.training.classes.inheritance import classes_from_bundle
from ocperception.training.classes.naming import FoundClasses, classes_from_clusters, classes_from_ram
from ocperception.training.classes.sightings import NothingFound, Sightings
from ocperception.training.pipeline import player_check
from ocperception.training.pipeline.frames import collect, open_frames
from ocperception.training.pipeline.saving import BUNDLE_FILES, provenance_of, save_with_reports
from ocperception.training.pipeline.start import EarlierBundle
from ocperception.training.pipeline.thinning import within_size
from ocperception.training.readings import find_readings
from ocperception.training.readings.refitting import refitted
from ocperception.training.scoring import score_detector
from ocperception.training.settings import TrainSettings
from ocperception.training.trainer.fitting import fit_teacher, train_network
from ocperception.training.trainer.options import RunOptions

_GAUGE_FRAMES = 200


def make_bundle(
    game: FrameSource,
    out: str | os.PathLike[str],
    settings: TrainSettings,
    options: RunOptions,
    *,
    start: EarlierBundle | None = None,
    data: Path | None = None,
    agent: Policy | None,
    ram: bool,
    shrink: int | None,
    motion_source: MotionSource | None = None,
    shots: int = 16,
    small: bool,
    overwrite: bool,
    command: str | None,
) -> Bundle:
    """The arguments are those of `train_bundle`. With `start`, the classes are those of an earlier bundle."""
    out = user_path(out)
    settings = with_earlier_defaults(settings, RunFolder.inside(out, "bundle").record, "bundle")
    recorded = asdict(settings) | {"motion_source": motion_source and type(motion_source).__name__}
    with (
        open_frames(game, data=data, agent=agent, ram=ram, shrink=shrink) as frames,
        open_run(out, "bundle", recorded | frames.identity, overwrite, BUNDLE_FILES) as run,
        run.giving_up_on(NothingFound),
    ):
        old_boxes = start.boxes_by_class() if start else []  # Now, so that a fault shows before the training.
        splits = collect(frames, run, settings.seed, options.progress)
        with isolated(settings.seed, options.threads):
            teacher = fit_teacher(splits.train, settings, motion_source)
            network = train_network(splits.train, teacher, settings, run, options)
            network = network.small() if small else network

            sightings = Sightings.in_whole_frames(network, splits.train)
            if start:
                classes = classes_from_bundle(sightings, start.bundle, old_boxes, start.variant, settings.seed)
            else:
                classes = _new_classes(sightings, splits.train, teacher, ram, shots, settings.seed)
            classes = _with_readings(classes, sightings, splits.train, start)
            detector = fit_classifier(network, classes, sightings, splits.train, teacher, settings)
            detector = within_size(detector, sightings) if small else detector

            has_truth = ram and classes.has_ram_names
            scores = score_detector(detector, teacher, splits.test, ram=has_truth)
            provenance = provenance_of(command, settings, splits.train, teacher, classes, scores)
            if has_truth:
                provenance[player_check.RECORD] = player_check.check_player(network, sightings, splits, settings.seed)
            bundle = detector.bundle(provenance=provenance, scores=scores.against_ram)
            save_with_reports(bundle, splits.test, run.results)
    return bundle


def _with_readings(
    classes: FoundClasses, sightings: Sightings, stacks: Stacks, start: EarlierBundle | None
) -> FoundClasses:
    """An adapted bundle keeps its vector, and so does a checked game whose classes RAM named."""
    spec = classes.spec
    readings, wanted = find_readings(
        stacks, sightings.within(spec.playfield), classes.merged_kinds, spec, classes.ridge.names
    )
    if start:
        readings = refitted(spec.readings, readings, stacks.sample_frames(_GAUGE_FRAMES))
        return replace(classes, spec=replace(spec, readings=readings))
    sizes = ("w", "h") if any(map(spec.renamed, spec.in_parts)) else ()
    is_checked = classes.has_ram_names and find_game(stacks.game).checked
    features = None if is_checked else (*spec.schema.features, *sizes, *wanted)
    return replace(classes, spec=replace(spec, readings=readings, schema=spec.schema.with_features(features)))


def _new_classes(
    sightings: Sightings, stacks: Stacks, teacher: MotionTeacher, ram: bool, shots: int, seed: int
) -> FoundClasses:
    """With the RAM's names, unless there are none, or an unchecked decoder puts them where nothing was found."""
    if ram and has_labels(stacks):
        try:
            return classes_from_ram(sightings, stacks, shots, seed, teacher)
        except NothingFound:
            if find_game(stacks.game).checked:
                raise
            warn_once([f"OCAtari's decoder names nothing that was found in {stacks.game}, so the classes are unnamed."])
    return classes_from_clusters(sightings, stacks, seed, teacher)
