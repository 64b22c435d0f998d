"""Records how a bundle was made, and writes it with its card, report and class table."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ocperception.data.dataset import Stacks
from ocperception.evaluation.reports.bundle import REPORT, bundle_report
from ocperception.evaluation.reports.samples import FILE_NAME as SAMPLES
from ocperception.evaluation.reports.samples import ReportSamples
from ocperception.formats.files import write_atomically
from ocperception.formats.upgrades.report import EARLIER_REPORT
from ocperception.games import find_game
from ocperception.motion.teacher import MotionTeacher
from ocperception.perception.bundle.bundle import Bundle
from ocperception.training.classes.naming import FoundClasses
from ocperception.training.classes.table import FILE_NAME, write_table
from ocperception.training.pipeline.card import CARD, write_card
from ocperception.training.scoring import Scores
from ocperception.training.settings import TrainSettings

BUNDLE_FILES = ("bundle.json", CARD, REPORT, EARLIER_REPORT, SAMPLES, FILE_NAME)


def provenance_of(
    command: str | None,
    settings: TrainSettings,
    stacks: Stacks,
    teacher: MotionTeacher,
    classes: FoundClasses,
    scores: Scores,
) -> dict[str, Any]:
    """What each stage has to say about the bundle."""
    split = {name: value for name, value in stacks.manifest["splits"]["train"].items() if name != "episode_seeds"}
    return {
        "command": command,
        "seed": settings.seed,
        "settings": asdict(settings),
        "data": {"seed": stacks.manifest["seed"], "play": stacks.manifest["play"], **split},
        "motion": teacher.source_name,
        **classes.provenance,
        "quality": scores.quality,
        **_ocatari_slots(stacks, classes),
    }


def _ocatari_slots(stacks: Stacks, classes: FoundClasses) -> dict[str, Any]:
    """OCAtari's own table, which the drop-in must give where OCAtari is not installed."""
    game = find_game(stacks.game)
    if game.checked or not classes.has_ram_names or not game.has_ram_objects():
        return {}
    schema = game.unrepaired().describe(stacks.frame_size).schema
    return {"ocatari_slots": {kind.name: kind.capacity for kind in schema.classes}}


def save_with_reports(bundle: Bundle, held_out: Stacks, folder: Path) -> None:
    """Write the `BUNDLE_FILES` into a run's `results`."""
    samples = ReportSamples.take(bundle, held_out)
    bundle.save(folder)
    write_card(bundle, folder)
    write_atomically(folder / REPORT, bundle_report(bundle, samples).encode())
    samples.save(bundle, folder)
    write_atomically(
        folder / FILE_NAME, write_table(bundle.spec, bundle.ridge.names, can_split=not bundle.has_ram_names)
    )
