"""The resumable run that makes a bundle."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from ocperception.motion.sources import MotionSource
from ocperception.runs.run_folder import RunFolder, open_run
from ocperception.training.classes.sightings import NothingFound
from ocperception.training.collecting import NewFrames, StoredFrames
from ocperception.training.saving import BUNDLE_FILES
from ocperception.training.settings import TrainSettings


@contextmanager
def open_bundle_run(
    out: str | os.PathLike[str],
    frames: StoredFrames | NewFrames,
    settings: TrainSettings,
    motion_source: MotionSource | None,
    overwrite: bool,
) -> Iterator[RunFolder]:
    """Start a run in `out`, or resume the one with these frames, settings and motion source."""
    source_name = None if motion_source is None else type(motion_source).__name__
    identity = {**asdict(settings), "motion_source": source_name, **frames.identity}
    with open_run(Path(out), "bundle", identity, overwrite, BUNDLE_FILES) as run:
        try:
            yield run
        except NothingFound:
            run.give_up()
            raise
