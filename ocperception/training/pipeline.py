"""From nothing to a bundle: collect, train, find the classes, score, report."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ocperception.core.checks import check_int
from ocperception.core.files import write_atomically
from ocperception.core.games import DEFAULT_FRAME_SKIP
from ocperception.core.interrupts import interruptible
from ocperception.core.paths import user_path
from ocperception.core.policy import Policy
from ocperception.data.collect import PRESETS, choose_shrink, store_footage
from ocperception.data.dataset import Stacks
from ocperception.data.labels import Labels, has_labels
from ocperception.data.recordings import Recording
from ocperception.data.sources import Source, identify, open_footage
from ocperception.envs.inspection import is_ale_game, resolve_game
from ocperception.evaluation.bundle_report import EARLIER_REPORT, REPORT, bundle_report
from ocperception.evaluation.detection import evaluate_bundle
from ocperception.evaluation.quality import measure_quality
from ocperception.evaluation.report_samples import ReportSamples
from ocperception.motion.sources import MOTION_SOURCES, MotionSource, has_flat_colors
from ocperception.perception.bundle import Bundle, Network
from ocperception.perception.devices import training_device
from ocperception.training.card import write_card
from ocperception.training.classes.broadening import broaden
from ocperception.training.classes.calibration import calibrate
from ocperception.training.classes.fewshot import MAX_SHOTS
from ocperception.training.classes.naming import Classes, classes_from_clusters, classes_from_ram
from ocperception.training.classes.survey import NothingFound, Survey
from ocperception.training.classes.table import FILE_NAME, write_table
from ocperception.training.isolation import isolated
from ocperception.training.run_folder import Input, open_run
from ocperception.training.settings import TrainSettings
from ocperception.training.trainer import motion_name, train_detector


@dataclass(frozen=True)
class Frames:
    """What to train on: the data set `data`, or else what is collected from `source`."""

    source: Source
    data: Path | None
    agent: Policy | None
    ram: bool
    shrink: int | None


@dataclass(frozen=True)
class RunOptions:
    """What may change when a run is resumed."""

    device: str
    threads: int
    checkpoint_every: int
    overwrite: bool
    progress: bool
    command: str | None

    def __post_init__(self) -> None:
        check_int("threads", self.threads, 1, 1024)
        check_int("checkpoint_every", self.checkpoint_every, 1, 10**8)
        self.__dict__.update(device=training_device(self.device))


@interruptible
def train_bundle(
    game: Source,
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
) -> Bundle:
    """Train a bundle and save it in `out`, with its card, report and class table. The same call resumes a run.

    `game` is an ALE game, a Gymnasium env or its id, or a recording: a video, a folder of images, or an array of
    frames. Without `data`, frames are collected first: random play, and half `agent`'s play if there is one. Classes
    are named from RAM where it can be read and `ram` allows it; otherwise they are clusters. The network sees every
    `shrink`-th pixel; by default, as many as keep it near the size of an Atari frame.
    """
    chosen = settings or TrainSettings()
    check_int("shots", shots, 1, MAX_SHOTS)

    def find_classes(survey: Survey, stacks: Stacks) -> Classes:
        if ram and has_labels(stacks):
            return classes_from_ram(survey, stacks, shots, chosen.seed)
        return classes_from_clusters(survey, stacks, chosen.seed)

    frames = Frames(game, None if data is None else user_path(data), agent, ram, shrink)
    options = RunOptions(device, threads, checkpoint_every, overwrite, progress, command)
    return build_bundle(frames, Path(out), chosen, options, find_classes, motion_source)


def build_bundle(
    frames: Frames,
    folder: Path,
    settings: TrainSettings,
    options: RunOptions,
    find_classes: Callable[[Survey, Stacks], Classes],
    motion_source: MotionSource | None = None,
) -> Bundle:
    folder = user_path(folder)
    with ExitStack() as stack:
        identity: dict[str, Any] = asdict(settings)
        # Only a saved agent has a fingerprint.
        identity["agent"] = frames.agent is not None and Input(True, getattr(frames.agent, "fingerprint", None))
        identity["motion_source"] = None if motion_source is None else type(motion_source).__name__
        if frames.data is None:
            footage = open_footage(frames.source, frames.agent, None if frames.ram else False)
            stack.enter_context(closing(footage))
            shrink = choose_shrink(footage, frames.shrink)
            identity |= {"game": identify(frames.source, footage), "labels": footage.labelled, "shrink": shrink.factor}
            identity["recording"] = footage.full_fingerprint if isinstance(footage, Recording) else None
        else:
            _check_dataset(frames)
            given = Stacks(frames.data, "train")
            identity |= {"game": given.game, "data": Input(str(frames.data.resolve()), given.fingerprint)}
        run = stack.enter_context(open_run(folder, "bundle", identity, options.overwrite))
        dataset = frames.data or run.work / "data"
        if not dataset.exists():
            sizes = PRESETS["default"] | {"validation": 0}
            store_footage(footage, dataset, sizes, settings.seed, shrink, options.progress)
        stacks, held_out = Stacks(dataset, "train"), Stacks(dataset, "test")
        motion = motion_name(stacks, settings) if motion_source is None else type(motion_source).__name__
        source = motion_source or MOTION_SOURCES[motion]()
        model = train_detector(
            stacks,
            settings,
            run,
            motion_source=source,
            device=options.device,
            threads=options.threads,
            checkpoint_every=options.checkpoint_every,
            progress=options.progress,
        )
        network = Network.of(model)
        stack.enter_context(isolated(settings.seed, options.threads))
        try:
            survey = Survey.take(network.runtime(stacks.frame_size, (0, 0, *stacks.frame_size[::-1])), stacks)
            classes = find_classes(survey, stacks)
        except NothingFound:
            run.give_up()
            raise
        provenance = {
            "command": options.command,
            "seed": settings.seed,
            "settings": asdict(settings),
            "data": {name: stacks.manifest[name] for name in ("seed", "play")}
            | {name: value for name, value in stacks.manifest["splits"]["train"].items() if name != "episode_seeds"},
            "motion": motion,
            **classes.provenance,
        }
        survey = survey.within(classes.spec.playfield)
        repaints = settings.repainted and has_flat_colors(stacks.sample_frames(32))
        runtime = network.runtime(stacks.frame_size, classes.spec.playfield)
        ridge = broaden(classes, survey, stacks, runtime, source if repaints else None, settings.seed)
        parts = classes.spec, network, ridge, stacks.shrink, DEFAULT_FRAME_SKIP, provenance
        calibration = calibrate(survey, ridge)
        bundle = Bundle(
            *parts, scores={}, has_ram_names=classes.has_ram_names, variant=classes.variant, calibration=calibration
        )
        provenance["quality"] = measure_quality(bundle, held_out, source)
        if frames.ram and has_labels(held_out):
            bundle = replace(bundle, scores=evaluate_bundle(bundle, held_out))
        samples = ReportSamples.take(bundle, held_out)
        report = bundle_report(bundle, samples)
        bundle.save(folder, overwrite=True)
        write_card(bundle, folder)
        write_atomically(folder / REPORT, report.encode())
        samples.save(bundle, folder)
        (folder / EARLIER_REPORT).unlink(missing_ok=True)
        write_atomically(folder / FILE_NAME, write_table(bundle.spec, bundle.ridge.names).encode())
    return bundle


def _check_dataset(frames: Frames) -> None:
    """Refuse now what would otherwise fail after minutes of training."""
    assert frames.data is not None
    if frames.agent is not None or frames.shrink is not None:
        raise ValueError("agent and shrink apply only while frames are collected. Leave them out, or leave out data.")
    for split in ("train", "test"):
        stacks = Stacks(frames.data, split)
        if isinstance(frames.source, str) and is_ale_game(frames.source) and stacks.game != resolve_game(frames.source):
            raise ValueError(f"{frames.data} holds frames of {stacks.game}, not of {frames.source}")
        if not len(stacks):
            raise ValueError(f"{frames.data} has no {split} stacks; collect it again with some")
        if frames.ram and has_labels(stacks):
            Labels(stacks)
